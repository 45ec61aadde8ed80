"""The questions of a course's Classic Quizzes, the banks that they are in, and those banks' outcomes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from services.core.fetching import FetchedSnapshot
from services.core.readings import LearningOutcome, QuestionTitle
from services.core.snapshots import ENTRY_PREFIX, BankQuestion, SnapshotKind
from services.events import texts
from services.lms.canvas import replies
from services.lms.canvas.client import CanvasClient, RefusedError, Resource
from services.lms.canvas.contents import EDIT_QUIZZES, VIEW_GRADES, Contents
from services.lms.canvas.state import (
    KEPT_FOR,
    Bank,
    CourseState,
    QuestionWording,
    QuizContents,
    QuizGroup,
    QuizQuestion,
)

QUESTIONS = Resource("quizzes' questions", EDIT_QUIZZES)
BANKS = Resource("question banks", "Question banks - view and link")
OUTCOMES = Resource("outcomes", VIEW_GRADES)
NO_QUESTIONS = "Until then questions may have no text or concept."
NO_BANKS = "Without banks, which Canvas's API has given since 2025, each quiz stands in for a concept."
UNSORTED_BANKS = frozenset({"Unfiled Questions", "Imported Questions"})
UNNAMED = frozenset({"Question", "Unnamed Question"})
PASSAGE = "text_only_question"
MARKED_BY_HAND = frozenset({"essay_question", "file_upload_question"})
TYPES_WITH_BLANKS = frozenset({"fill_in_multiple_blanks_question", "multiple_dropdowns_question"})
_BLANK = re.compile(r"\[[^\[\]]+\]")  # teachers often name a blank after its answer
_ALIGNED_BANK = "assessment_question_bank_"


def wording_of(name: str | None, html: str, *, has_blanks: bool = False) -> QuestionWording:
    shown = texts.shown_text(html)
    text = texts.question_text(_BLANK.sub(texts.GAP, shown) if has_blanks else shown)
    return QuestionWording(name=None if name in UNNAMED else name, text=text)


@dataclass
class QuestionReader:
    """Keeps the questions in a course's state up to date."""

    client: CanvasClient
    contents: Contents
    state: CourseState

    def read_banks(self, now: datetime) -> None:
        state, query = self.state, {"context_type": "Course", "context_id": self.contents.course.id}
        for resource in (BANKS, OUTCOMES, QUESTIONS):
            state.problems.pop(resource.name, None)
        with state.if_allowed(BANKS, NO_BANKS):
            banks = self.client.get_all(replies.NamedRecord, BANKS, "/api/v1/question_banks", query)
            for bank in banks:
                if bank.name not in UNSORTED_BANKS or bank.id in state.banks:
                    self._read_bank(bank)
            for key in self._drawn_banks().difference(bank.id for bank in banks):
                self._read_outside_bank(key)
        with state.if_allowed(OUTCOMES, "Until then banks are the concepts."):
            self._read_outcomes()
        for quiz in state.quizzes.values():
            quiz.read_at = None
        state.banks_read_at = now

    def _read_bank(self, bank: replies.NamedRecord) -> None:
        questions = self.client.get_all(
            replies.Question, BANKS, f"/api/v1/question_banks/{bank.id}/questions"
        )
        asked = {ENTRY_PREFIX + each.id: each for each in questions if each.question_type != PASSAGE}
        title = None if bank.name in UNSORTED_BANKS else bank.name
        self.state.banks[bank.id] = Bank(title=title, questions=list(asked))
        if bank.id in self._drawn_banks():
            self.state.wordings |= {key: _wording(question) for key, question in asked.items()}

    def _read_outside_bank(self, key: str) -> None:
        """Read a bank that a quiz draws from. It may be an account's, which a teacher's token cannot read."""
        with suppress(RefusedError):
            self._read_bank(self.client.get(replies.NamedRecord, BANKS, f"/api/v1/question_banks/{key}"))

    def _drawn_banks(self) -> set[str]:
        return {
            group.bank for quiz in self.state.quizzes.values() for group in quiz.groups.values() if group.bank
        }

    def _read_outcomes(self) -> None:
        # Only the list of results says which banks an outcome is aligned with.
        query = {"include[]": "outcomes", "per_page": 1}
        listed = self.client.get(
            replies.OutcomeResults, OUTCOMES, f"{self.contents.path}/outcome_results", query
        )
        aligned = defaultdict(list)
        for outcome in sorted(listed.outcomes, key=lambda each: each.id):
            for alignment in sorted(set(outcome.alignments)):
                if alignment.startswith(_ALIGNED_BANK):
                    tied = LearningOutcome(outcome.id, outcome.vendor_guid or outcome.id, outcome.name)
                    aligned[alignment.removeprefix(_ALIGNED_BANK)].append(tied)
        self.state.outcomes = dict(aligned)

    def banks_are_stale(self, now: datetime) -> bool:
        """Say whether to read the banks: daily, and with a new quiz, whose bank may be new too."""
        quizzes = self.contents.classic_quizzes().values()
        read_at = self.state.banks_read_at
        is_old = read_at is None or now - read_at > KEPT_FOR
        return bool(quizzes) and (is_old or any(quiz.id not in self.state.quizzes for quiz in quizzes))

    def stale_quizzes(self) -> list[replies.ClassicQuiz]:
        quizzes = self.contents.classic_quizzes().values()
        known = [self.state.quizzes.setdefault(quiz.id, QuizContents()) for quiz in quizzes]
        return [
            quiz
            for quiz, own in zip(quizzes, known, strict=True)
            if not own.read_at or own.version != _version(quiz)
        ]

    def read_quiz(self, quiz: replies.ClassicQuiz, now: datetime) -> None:
        known = self.state.quizzes[quiz.id]
        known.can_be_listed = False
        with self.state.if_allowed(QUESTIONS, NO_QUESTIONS):
            listed = self.client.get_all(replies.Question, QUESTIONS, self._path(quiz.id, "questions"))
            known.can_be_listed = True
            # Attempts still name the copies that it no longer lists. Those that were refused are asked again.
            known.copies = {
                key: copy.model_copy(update={"is_listed": False})
                for key, copy in known.copies.items()
                if copy.question
            }
            for key in list(known.groups):
                self._read_group(quiz.id, key)
            self._note_copies(quiz.id, listed, is_listed=True)
        known.version, known.read_at = _version(quiz), now

    def read_attempt(self, quiz_id: str, submission_id: str | None, attempt: replies.QuizVersion) -> bool:
        """Ask what an attempt showed, if it has a question that is not known yet, as one drawn from a bank.

        Returns whether it had one. So the requests grow with the questions, and not with the attempts.
        """
        copies = self.state.quizzes[quiz_id].copies
        if not (unknown := [mark.question_id for mark in attempt.marks if mark.question_id not in copies]):
            return False
        query = {"quiz_submission_id": submission_id, "quiz_submission_attempt": attempt.attempt}
        with self.state.if_allowed(QUESTIONS, NO_QUESTIONS):
            shown = self.client.get_all(replies.Question, QUESTIONS, self._path(quiz_id, "questions"), query)
            self._note_copies(quiz_id, [each for each in shown if each.id not in copies], is_listed=False)
        for key in unknown:
            copies.setdefault(key, QuizQuestion())
        return True

    def _note_copies(self, quiz_id: str, questions: Sequence[replies.Question], *, is_listed: bool) -> None:
        known = self.state.quizzes[quiz_id]
        for each in questions:
            if each.question_type == PASSAGE:
                continue
            if each.quiz_group_id and each.quiz_group_id not in known.groups:
                self._read_group(quiz_id, each.quiz_group_id)
            # Quizzes that took a question from one bank share it.
            key = ENTRY_PREFIX + each.assessment_question_id if each.assessment_question_id else each.id
            known.copies[each.id] = QuizQuestion(
                question=key,
                points=each.points_possible,
                group=each.quiz_group_id,
                is_marked_by_hand=each.question_type in MARKED_BY_HAND,
                is_listed=is_listed,
            )
            if is_listed or key not in self.state.wordings:
                self.state.wordings[key] = _wording(each)

    def _read_group(self, quiz_id: str, key: str) -> None:
        groups = self.state.quizzes[quiz_id].groups
        try:
            group = self.client.get(replies.QuestionGroup, QUESTIONS, self._path(quiz_id, f"groups/{key}"))
        except RefusedError:  # as when it has been deleted
            groups[key] = QuizGroup(points=groups.get(key, QuizGroup()).points)
            return
        bank, already_drawn = group.assessment_question_bank_id, self._drawn_banks()
        groups[key] = QuizGroup(points=group.question_points, bank=bank)
        if bank and bank not in already_drawn:
            self._read_outside_bank(bank)

    def _path(self, quiz_id: str, part: str) -> str:
        return f"{self.contents.path}/quizzes/{quiz_id}/{part}"


def _version(quiz: replies.ClassicQuiz) -> str:
    return f"{quiz.version_number} {quiz.question_count} {quiz.points_possible}"


def _wording(question: replies.Question) -> QuestionWording:
    has_blanks = question.question_type in TYPES_WITH_BLANKS
    return wording_of(question.question_name, question.question_text, has_blanks=has_blanks)


def question_and_points(quiz: QuizContents, copy_id: str) -> tuple[str, float | None]:
    """Return the question that a mark is for, and the points that it can earn."""
    copy = quiz.copies.get(copy_id) or QuizQuestion()
    group = quiz.groups.get(copy.group or "")
    return copy.question or copy_id, group.points if group else copy.points


def questions_by_assessment(contents: Contents, state: CourseState) -> dict[str, tuple[str, ...]]:
    """List the questions that each quiz holds now, with all that it could draw."""
    held = {key: set(report.questions) for key, report in state.reports.items()}
    for key, quiz in contents.classic_quizzes().items():
        known = state.quizzes.get(quiz.id) or QuizContents()
        drawn = {group: own.bank for group, own in known.groups.items() if own.bank}
        own = held.setdefault(key, set())
        own.update(
            each for bank in drawn.values() if bank in state.banks for each in state.banks[bank].questions
        )
        for copy_id, copy in known.copies.items():
            is_from_unread_bank = copy.group in drawn and drawn[copy.group] not in state.banks
            if copy.is_listed or is_from_unread_bank or not (copy.question and known.can_be_listed):
                own.add(copy.question or copy_id)
    return {key: tuple(sorted(questions)) for key, questions in held.items()}


def question_snapshots(state: CourseState) -> Iterator[FetchedSnapshot]:
    bank_of = {question: key for key, bank in state.banks.items() for question in bank.questions}
    title_of = {question: state.banks[key].title for question, key in bank_of.items()}
    title_of |= {
        question: title for it in state.reports.values() for question, title in it.questions.items() if title
    }
    copies_of = defaultdict(list)
    for quiz in state.quizzes.values():
        for copy_id, copy in quiz.copies.items():
            if copy.question != copy_id:
                copies_of[copy.question].append(copy_id)
    for key, wording in state.wordings.items():
        title, outcomes = title_of.get(key), state.outcomes.get(bank_of.get(key, ""), ())
        details = BankQuestion(
            key,
            wording.name,
            categories=(title,) if title else (),
            versions=tuple(sorted(copies_of[key], key=int)),
            outcomes=tuple((each.concept, each.name) for each in outcomes),
        )
        described = QuestionTitle(key, wording.name, wording.text)
        yield FetchedSnapshot(SnapshotKind.QUESTION, key, questions=(described,), details=details)
