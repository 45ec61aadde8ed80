"""How each question has done with the class, which ones need a look, and the teacher's choices about them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from services.core.concept_map import Origin, stand_ins
from services.core.errors import NotFoundError
from services.core.language import _
from services.core.questions import QuestionStatus, QuestionTally
from services.core.records import Course
from services.flows.teaching.paging import Paged, paginate
from services.flows.transaction import transaction
from services.store.content import question_checks, questions, syllabus
from services.store.content.question_checks import QuestionChoice
from services.store.database import snapshot
from services.store.students import question_tallies, replanning

SHOWN_RESPONSES = 3
FEW_STUDENTS = 5

QuestionOrder = Literal["hardest", "discrimination", "name"]


class QuestionToCheck(NamedTuple):
    key: str
    name: str
    reason: str

    @property
    def anchor(self) -> str:
        return anchor_of(self.key)


class WrongResponse(NamedTuple):
    response: str
    students: int


@dataclass(frozen=True)
class QuestionReport:
    """One question, with the first attempts of the students in view. Its flag rests on the whole class."""

    key: str
    name: str
    text: str | None
    url: str | None
    assessments: Sequence[str]  # by name
    concepts: Sequence[str]  # by name
    suggested: bool  # its concepts are only a suggestion
    tally: QuestionTally
    status: QuestionStatus
    wrong_responses: Sequence[WrongResponse] = ()  # the commonest first

    @property
    def anchor(self) -> str:
        return anchor_of(self.key)


@dataclass(frozen=True)
class QuestionReportsPage:
    to_check: Sequence[QuestionReport]  # the most suspect first
    decided: Sequence[QuestionReport]  # cleared, or left out
    found: Paged[QuestionReport]
    answered: int  # questions


def anchor_of(key: str) -> str:
    """Make an id for a question's or concept's place on a page, since a key can hold any character."""
    return "at-" + sha256(key.encode()).hexdigest()[:10]


def name_question(key: str, name: str | None) -> str:
    return name or _("Question %(id)s", id=key)


def list_questions_to_check(db: Connection, course: Course) -> list[QuestionToCheck]:
    """List the flagged questions that wait for the teacher, the most suspect first."""
    statuses = question_checks.load_statuses(db, course.id)
    flags = {key: status.flag for key, status in statuses.items() if status.flag and status.needs_check}
    names = {key: row.name for key, row in questions.question_details(db, course.id, flags).items()}
    return [
        QuestionToCheck(key, name_question(key, names.get(key)), flags[key].kind.reason)
        for key in sorted(flags, key=lambda key: (-flags[key].evidence, key))
    ]


def load_reports(db: Connection, course: Course) -> dict[str, QuestionReport]:
    """Report on each of the course's questions, without responses. An edited one counts as its original."""
    tallies = question_tallies.load_question_tallies(db, course)
    statuses = question_checks.load_statuses(db, course.id)
    quiz_names, concept_names = questions.quiz_names(db, course.id), syllabus.concept_names(db, course)
    reports = {}
    for row in questions.list_questions(db, course.id):
        if row.same_as is None or row.key in tallies:
            quizzes = [quiz_names[key] for key in row.assessments]
            reports[row.key] = QuestionReport(
                key=row.key,
                name=name_question(row.key, row.name),
                text=row.text,
                url=row.url,
                assessments=quizzes,
                concepts=[concept_names.get(key, key) for key in row.concepts or stand_ins(row.assessments)],
                suggested=row.concepts_from == Origin.SUGGESTION,
                tally=tallies.get(row.key, QuestionTally()),
                status=statuses.get(row.key, QuestionStatus()),
            )
    return reports


def add_responses(
    db: Connection, course: Course, reports: Collection[QuestionReport]
) -> list[QuestionReport]:
    """Give each report its commonest wrong responses."""
    counts = question_tallies.load_wrong_responses(db, course, [report.key for report in reports])

    def commonest(key: str) -> list[WrongResponse]:
        given = (WrongResponse(*each) for each in counts[key].items())
        return sorted(given, key=lambda each: (-each.students, each.response))[:SHOWN_RESPONSES]

    return [replace(report, wrong_responses=commonest(report.key)) for report in reports]


def load_reports_page(course: Course, *, search: str, order: QuestionOrder, page: int) -> QuestionReportsPage:
    with snapshot() as db:
        reports = sorted(load_reports(db, course).values(), key=_in_natural_order)
        to_check = sorted(
            (report for report in reports if report.status.needs_check),
            key=lambda each: -each.status.evidence,
        )
        found = paginate(_sorted(_search(reports, search), order), page)
        return QuestionReportsPage(
            to_check=add_responses(db, course, to_check),
            decided=[report for report in reports if report.status.cleared or report.status.left_out],
            found=replace(found, items=add_responses(db, course, found.items)),
            answered=sum(report.tally.answers > 0 for report in reports),
        )


def choose(course: Course, question: str, choice: QuestionChoice, *, chosen: bool) -> None:
    """Clear a question for practice or leave it out of mastery, or undo that. Plans follow."""
    with transaction() as db:
        if not questions.question_details(db, course.id, [question]):
            raise NotFoundError(_("This course has no question “%(id)s”.", id=question))
        changes = question_checks.save_choice(db, course.id, question, choice, chosen=chosen)
        replanning.record_changes(db, changes)
        question_checks.queue_check(db, course.id, at_once=True)  # Reteach skips withheld questions


def _search(reports: Sequence[QuestionReport], search: str) -> list[QuestionReport]:
    """Find the questions with exactly this name, quiz or concept, or else those that hold all its words."""

    def names(report: QuestionReport) -> list[str]:
        return [report.name, *report.assessments, *report.concepts]

    def has_every_word(report: QuestionReport) -> bool:
        known_as = " ".join([report.key, report.text or "", *names(report)]).casefold()
        return all(word in known_as for word in search.casefold().split())

    return [report for report in reports if search in names(report)] or list(filter(has_every_word, reports))


def _sorted(reports: Sequence[QuestionReport], order: QuestionOrder) -> Sequence[QuestionReport]:
    """Put the lowest figure first. Those that rest on very few students, or have no figure, go last."""

    def lowest_first(report: QuestionReport) -> tuple[bool, float]:
        figure = report.tally.share_right if order == "hardest" else report.tally.discrimination
        return report.tally.answers < FEW_STUDENTS, float("inf") if figure is None else figure

    return reports if order == "name" else sorted(reports, key=lowest_first)


def _in_natural_order(report: QuestionReport) -> tuple[list[str], str]:
    """Sort by name, with Q2 before Q10."""
    pieces = re.split(r"(\d+)", report.name.casefold())
    return [piece.zfill(12) if piece.isdecimal() else piece for piece in pieces], report.key
