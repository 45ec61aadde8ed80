"""The quizzes whose marks come only in reports: asking for one, waiting for it, and reading it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from services.core.errors import InputError
from services.core.fetching import FetchedSnapshot
from services.events.values import parse_json
from services.lms.canvas import new_quizzes, practice_quizzes, replies, work
from services.lms.canvas.client import PAGE_SIZE, CanvasClient, RefusedError, Resource, parse, with_query
from services.lms.canvas.contents import EDIT_QUIZZES, VIEW_GRADES, Contents
from services.lms.canvas.questions import QuestionReader
from services.lms.canvas.state import CourseState, Report
from services.lms.http import CallError, TokenError, TransientError

REPORTS = Resource("quizzes' reports", VIEW_GRADES)
ITEMS = Resource("New Quizzes' questions", EDIT_QUIZZES)
LEAST_GAP = timedelta(minutes=1)  # a report covers a whole quiz, so a burst of hand-ins shares one
PRACTICE_GAP = timedelta(minutes=15)  # nothing shows that a practice quiz has new attempts
LONGEST_WAIT = timedelta(hours=1)
ALREADY_RUNNING = 409


@dataclass
class ReportReader:
    client: CanvasClient
    contents: Contents
    state: CourseState
    questions: QuestionReader

    def note_wanted(self, with_new_work: Collection[str], *, is_prompted: bool, now: datetime) -> None:
        """Decide which quizzes need a fresh report, and forget those that are gone."""
        new = {
            key: it.assignment
            for key, it in self.contents.quizzes.items()
            if it.new and it.assignment.published
        }
        practice = {key for key, quiz in self.contents.practice_quizzes.items() if quiz.published}
        self.state.reports = {
            key: self.state.reports.get(key) or Report() for key in sorted({*new, *practice})
        }
        for key, report in self.state.reports.items():
            if key in new:
                is_unread = new[key].has_submitted_submissions and not report.asked_at
                report.is_wanted |= is_unread or key in with_new_work
                report.is_past &= is_unread or bool(report.asked_at)
            else:
                report.is_wanted |= is_prompted or not report.asked_at or now - report.asked_at > PRACTICE_GAP
            if report.problem and report.asked_at and now - report.asked_at > LONGEST_WAIT:
                report.is_wanted = True

    def is_waiting(self) -> bool:
        return any(report.is_wanted or report.is_being_made for report in self.state.reports.values())

    def advance(self, key: str, members: Collection[str], now: datetime) -> list[FetchedSnapshot] | None:
        """Take a quiz's report one step on. Returns its snapshots once it is ready.

        A report that fails costs only its own quiz.
        """
        report = self.state.reports[key]
        may_ask = report.is_wanted and not (report.asked_at and now - report.asked_at < LEAST_GAP)
        if not (may_ask or report.is_being_made):
            return None
        try:
            step = self._advance_practice if key in self.contents.practice_quizzes else self._advance_new
            snapshots = step(key, report, now)
        except (TokenError, TransientError):
            raise
        except CallError as error:
            report.problem, report.asked_at = f"Quiz {key} has no marks for its questions. {error}", now
            report.is_wanted = report.is_being_made = False
            return None
        if snapshots is None:
            return None
        report.problem, report.is_being_made = None, False
        return [each for each in snapshots if each.person in members]

    def _advance_new(self, key: str, report: Report, now: datetime) -> list[FetchedSnapshot] | None:
        path = f"/api/quiz/v1/courses/{self.contents.course.id}/quizzes/{key}"
        if not report.is_being_made:
            try:
                asking = {"quiz_report": {"report_type": "student_analysis", "format": "json"}}
                job = self.client.post(replies.Progress, REPORTS, f"{path}/reports", asking)
            except RefusedError as error:
                if error.status != ALREADY_RUNNING:
                    raise
                report.asked_at = now  # somebody else's, which may have begun before the latest hand-in
                return None
            report.begin(now)
            report.job = job.id or "".join(re.findall(r"/progress/([0-9]+)", job.progress_url)[:1])
        job = self.client.get(replies.Progress, REPORTS, f"/api/v1/progress/{report.job}")
        if job.workflow_state != "completed":
            _check_still_running(report, now, has_failed=job.workflow_state == "failed")
            return None
        url = job.file_url or self.client.get(replies.File, REPORTS, f"/api/v1/files/{job.file_id}").url
        rows = [
            parse(replies.ReportRow, row, REPORTS) for row in _as_list(self.client.download(REPORTS, url))
        ]
        items = self.client.get_all(replies.NewQuizItem, ITEMS, f"{path}/items")
        settings = self.contents.quizzes[key].new
        candidates = new_quizzes.match_items(rows, items, shuffles=bool(settings and settings.shuffles))
        report.questions = {}
        for question, wording, bank in new_quizzes.describe_items(candidates):
            self.state.wordings[question], report.questions[question] = wording, bank
        return list(new_quizzes.attempt_snapshots(key, rows, candidates))

    def _advance_practice(self, key: str, report: Report, now: datetime) -> list[FetchedSnapshot] | None:
        quiz = self.contents.practice_quizzes[key]
        path = f"{self.contents.path}/quizzes/{quiz.id}"
        if not report.is_being_made:
            report.begin(now)
        try:  # Canvas gives the report that it has, unless there are attempts since
            asking = {"quiz_report": {"report_type": "student_analysis", "includes_all_versions": True}}
            made = self.client.post(replies.ClassicReport, REPORTS, f"{path}/reports", asking)
        except RefusedError as error:
            if error.status != ALREADY_RUNNING:
                raise
            made = replies.ClassicReport()
        if not made.file_url:
            _check_still_running(report, now, has_failed=False)
            return None
        if made.file_id and made.file_id == report.file:
            return []
        attempts_of = practice_quizzes.read_attempts(self.client.download(REPORTS, made.file_url))
        self._read_drawn_questions(quiz.id, attempts_of)
        known = self.state.quizzes[quiz.id]
        practice_quizzes.withhold_unmarked(attempts_of.values(), known)
        report.file = made.file_id
        return [
            work.attempts_snapshot(student, key, own, quiz.id, known) for student, own in attempts_of.items()
        ]

    def _read_drawn_questions(
        self, quiz_id: str, attempts_of: Mapping[str, Sequence[replies.QuizVersion]]
    ) -> None:
        """Learn the questions that were drawn from banks. The report lacks the ids by which to ask."""
        marked = {mark.question_id for own in attempts_of.values() for it in own for mark in it.marks}
        copies = self.state.quizzes[quiz_id].copies
        if marked <= copies.keys():
            return
        first = with_query(f"{self.contents.path}/quizzes/{quiz_id}/submissions", {"per_page": PAGE_SIZE})
        for page, _ in self.client.pages(replies.QuizSubmission, REPORTS, first, inside="quiz_submissions"):
            for submission in page:
                for attempt in attempts_of.get(submission.user_id or "", ()):
                    self.questions.read_attempt(quiz_id, submission.id, attempt)
            if marked <= copies.keys():
                return


def _check_still_running(report: Report, now: datetime, *, has_failed: bool) -> None:
    if has_failed or now - (report.asked_at or now) > LONGEST_WAIT:
        raise CallError("Canvas failed to make its report.")


def _as_list(report: bytes) -> list[object]:
    try:
        rows = parse_json(report)
    except InputError:
        rows = None
    if not isinstance(rows, list):
        raise CallError("Its report is not a JSON list.")
    return rows
