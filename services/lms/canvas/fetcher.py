"""Fetching a Canvas course: what is read, in which order, and how often."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from services.core.errors import InputError
from services.core.fetching import CourseChoice, FetchedPart, FetchedSnapshot, FetchOrder, LmsAccount
from services.events.values import fingerprint
from services.lms.canvas import contents, material, members, questions, replies, work
from services.lms.canvas.client import SLOW_SECONDS, CanvasClient, RefusedError, Resource, with_query
from services.lms.canvas.contents import VIEW_GRADES
from services.lms.canvas.questions import QuestionReader
from services.lms.canvas.reports import ReportReader
from services.lms.canvas.state import CourseState
from services.lms.http import CallError, origin

USER = Resource("its own user", "Log in")
COURSES = Resource("the list of courses", "Courses - view list")
SUBMISSIONS = Resource("submissions", VIEW_GRADES)
STUDENTS_PER_PAGE = 25  # each comes with all their work
POLL_EVERY = timedelta(minutes=5)
POLL_OVERLAP = timedelta(minutes=10)  # for clocks that differ, and for replicas that lag
QUIET_AFTER, QUIET_POLL_EVERY = timedelta(days=14), timedelta(hours=1)
REPORT_CHECK_EVERY = timedelta(seconds=30)
MEMBERS_EVERY = timedelta(hours=1)
FULL_READ_EVERY = timedelta(days=1)
GRADES_SETTLE_IN = timedelta(days=60)
OLDEST_PAST = timedelta(days=400)


class CanvasFetcher:
    def name_account(self, account: LmsAccount) -> str:
        if account.url != origin(account.url):
            raise InputError(f"Give Canvas's own address, {origin(account.url)}, and not one of its pages.")
        user = CanvasClient(account).get(replies.NamedRecord, USER, "/api/v1/users/self")
        return user.name or user.id

    def list_courses(self, account: LmsAccount, choice: CourseChoice) -> list[str]:
        client, found = CanvasClient(account), []
        accounts = list(choice.accounts)
        if not (choice.accounts or choice.courses):
            accounts = [each.id for each in client.get_all(replies.NamedRecord, COURSES, "/api/v1/accounts")]
            taught = {
                "enrollment_type": "teacher",
                "state[]": ["available", "completed"],
                "include[]": "term",
            }
            found += client.get_all(replies.CanvasCourse, COURSES, "/api/v1/courses", taught)
        for key in accounts:
            held = {"published": "true", "with_enrollments": "true", "include[]": "term"}
            found += client.get_all(replies.CanvasCourse, COURSES, f"/api/v1/accounts/{key}/courses", held)
        oldest = datetime.now(UTC) - OLDEST_PAST
        recent = {course.id for course in found if not course.ends_at or course.ends_at > oldest}
        return sorted(recent.union(choice.courses), key=int)

    def fetch_course(self, account: LmsAccount, order: FetchOrder) -> Iterator[FetchedPart]:
        return _CourseFetch(CanvasClient(account), order).parts()


class _CourseFetch:
    """One turn at a course. What somebody may be waiting for comes first, and the rest can be paused."""

    def __init__(self, client: CanvasClient, order: FetchOrder) -> None:
        self.client, self.order, self.members = client, order, dict(order.members)
        try:
            self.state = CourseState.model_validate(order.state or {})
        except ValidationError:  # all of it can be read again
            self.state = CourseState()
        if self.state.connected_at != order.connected_at:
            self.state.connected_at = order.connected_at
            self.state.full_read_at = self.state.banks_read_at = self.state.pages_read_at = None
            for report in self.state.reports.values():
                report.is_wanted |= bool(report.problem)
        self.now = datetime.now(UTC)
        self.contents = contents.read_contents(client, order.course, self.state)
        self.questions = QuestionReader(client, self.contents, self.state)
        self.reports = ReportReader(client, self.contents, self.state, self.questions)

    def parts(self) -> Iterator[FetchedPart]:
        state, is_past = self.state, not self.state.has_past
        recent = self._poll()
        news = [each for digest, each in recent.items() if digest not in state.recent_work]
        students = self.order.students.union(each.user_id for each in news if each.user_id)
        self._plan_full_read()
        self.reports.note_wanted(
            {each.assignment_id for each in news}, is_prompted=bool(self.order.students), now=self.now
        )
        if self._needs_members(students):
            roll = members.read_roll(self.client, self.contents)
            if state.next_page != self._work_of("all"):  # or everyone is about to be read
                students |= roll.moved_students(self.members)
            yield self._part(self._follow_roll(roll), is_past=is_past)
        if self.questions.banks_are_stale(self.now):
            self.questions.read_banks(self.now)
        for quiz in self.questions.stale_quizzes():
            yield self._part([])  # so that a failure loses only this quiz
            self.questions.read_quiz(quiz, self.now)
        material.read_pages(self.client, self.contents, state, self.now)
        yield self._part(self._describe(), is_past=is_past)

        known = sorted(students.intersection(self.members))
        for start in range(0, len(known), STUDENTS_PER_PAGE):
            chosen = known[start : start + STUDENTS_PER_PAGE]
            snapshots = self._read_students(chosen)
            state.recent_work |= {digest for digest, each in recent.items() if each.user_id in chosen}
            yield self._part(snapshots)
        state.polled_at, state.recent_work = self.now, set(recent)
        state.active_at = self.now if news or not state.active_at else state.active_at
        yield self._part([], has_served_prompts=True)

        yield from self._continue_full_read()
        for key, report in state.reports.items():
            before = report.model_copy()
            attempts = self.reports.advance(key, self.members, datetime.now(UTC))
            was_past, report.is_past = report.is_past, report.is_past and attempts is None
            if attempts or report != before:
                snapshots = [*self._describe(), *attempts] if attempts else []
                yield replace(self._part(snapshots, is_past=was_past), may_pause=True)

    def _poll(self) -> dict[str, replies.Submission]:
        """List the work that was handed in or marked since a little before the last poll, by a digest."""
        if not self.state.polled_at:
            return {}
        since = f"{self.state.polled_at - POLL_OVERLAP:%Y-%m-%dT%H:%M:%SZ}"
        path = f"{self.contents.path}/students/submissions"
        return {
            fingerprint(each.model_dump()).hex(): each
            for change in ("submitted_since", "graded_since")
            for each in self.client.get_all(
                replies.Submission, SUBMISSIONS, path, {"student_ids[]": "all", change: since}
            )
        }

    def _plan_full_read(self, *, at_once: bool = False) -> None:
        """Begin to read everyone's work if the terms have changed, and daily for what no poll shows."""
        state, terms = self.state, self.contents.digest(self.now)
        is_old = not state.full_read_at or self.now - state.full_read_at >= FULL_READ_EVERY
        if not state.next_page and (at_once or is_old or terms != state.terms):
            state.terms, state.full_read_at, state.members_read_at = terms, self.now, None
            state.next_page = self._work_of("all")

    def _needs_members(self, students: frozenset[str]) -> bool:
        read_at = self.state.members_read_at
        is_new = (key not in self.members or not self.members[key].section_ids for key in students)
        return not read_at or self.now - read_at >= MEMBERS_EVERY or any(is_new)

    def _follow_roll(self, roll: members.Roll) -> list[FetchedSnapshot]:
        before, self.members = self.members, roll.members(self.members)
        self.state.members_read_at = self.now
        pass_mark = members.pass_mark_of(self.contents.course, self.order.pass_mark)
        return [
            *members.member_snapshots(roll, before),
            *members.result_snapshots(roll, self.contents, pass_mark, self.now),
        ]

    def _describe(self) -> list[FetchedSnapshot]:
        held = questions.questions_by_assessment(self.contents, self.state)
        outcomes = tuple(sorted({each for own in self.state.outcomes.values() for each in own}))
        pages = material.list_material(self.contents, self.state, self.now)
        return [
            contents.outline(self.contents, held, outcomes, pages),
            *questions.question_snapshots(self.state),
        ]

    def _work_of(self, students: str | Sequence[str]) -> str:
        query = {"student_ids[]": students, "grouped": "true", "include[]": "submission_history"}
        return with_query(
            f"{self.contents.path}/students/submissions", query | {"per_page": STUDENTS_PER_PAGE}
        )

    def _read_students(self, students: Sequence[str]) -> list[FetchedSnapshot]:
        try:
            pages = list(
                self.client.pages(replies.StudentWork, SUBMISSIONS, self._work_of(students), SLOW_SECONDS)
            )
        except RefusedError:  # one who is no longer a student spoils the request for all
            self._plan_full_read(at_once=True)
            return []
        return self._snapshots_of([each for page, _ in pages for each in page])

    def _continue_full_read(self) -> Iterator[FetchedPart]:
        state, is_past = self.state, not self.state.has_past
        if not state.next_page:
            return
        for page, following in self.client.pages(
            replies.StudentWork, SUBMISSIONS, state.next_page, SLOW_SECONDS
        ):
            snapshots = self._snapshots_of(page)
            state.next_page, state.has_past = following, state.has_past or not following
            yield replace(self._part(snapshots, is_past=is_past), may_pause=True)

    def _snapshots_of(self, page: Sequence[replies.StudentWork]) -> list[FetchedSnapshot]:
        if any("submission_history" not in it.model_fields_set for each in page for it in each.submissions):
            raise CallError(
                'Canvas left out the attempts. Tick "Allow Include Parameters" on the token\'s developer key.'
            )
        students, classic = (
            [each for each in page if each.user_id in self.members],
            self.contents.classic_quizzes(),
        )
        learned = [
            self.questions.read_attempt(classic[submission.assignment_id].id, attempt.id, attempt)
            for student in students
            for submission in student.submissions
            if submission.assignment_id in classic
            for attempt in work.finished_attempts(submission)
        ]
        snapshots = self._describe() if any(learned) else []
        for student in students:
            member = self.members[student.user_id]
            snapshots += work.student_snapshots(student, member, self.contents, self.state, self.now)
        return snapshots

    def _part(
        self, snapshots: Iterable[FetchedSnapshot], *, is_past: bool = False, has_served_prompts: bool = False
    ) -> FetchedPart:
        state = self.state.model_dump(mode="json", exclude_defaults=True)
        return FetchedPart(
            tuple(snapshots), state, self._problems(), self._next_in(), is_past, has_served_prompts
        )

    def _problems(self) -> tuple[str, ...]:
        problems = [
            *self.state.problems.values(),
            *(it.problem for it in self.state.reports.values() if it.problem),
        ]
        has_pass_mark = members.pass_mark_of(self.contents.course, self.order.pass_mark) is not None
        if self.contents.has_ended(self.now) and not has_pass_mark:
            problems.append(
                "It has ended with no grading scheme, so nobody is known to have passed or failed. "
                "Give it one in Canvas, or run `recourse source connect` with --pass-mark."
            )
        return tuple(problems)

    def _next_in(self) -> timedelta | None:
        if self.state.next_page or self.state.terms != self.contents.digest(self.now):
            return timedelta(0)
        if self.reports.is_waiting():
            return REPORT_CHECK_EVERY
        active_at = self.state.active_at or self.now
        if self.contents.has_ended(self.now):
            is_settled = (
                self.now - min(self.contents.course.ends_at or active_at, self.now) > GRADES_SETTLE_IN
            )
            return None if is_settled else FULL_READ_EVERY
        return QUIET_POLL_EVERY if self.now - active_at > QUIET_AFTER else POLL_EVERY
