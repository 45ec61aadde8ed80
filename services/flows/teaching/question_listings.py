"""Questions and concepts to reteach, for the API and for a spreadsheet."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from services.core.records import Course
from services.flows.listings import CourseQuery, Listing
from services.flows.teaching.exports import ExportRows
from services.flows.teaching.question_checks import (
    SHOWN_RESPONSES,
    QuestionReport,
    add_responses,
    load_reports,
)
from services.flows.teaching.reteach import list_concepts_to_reteach
from services.store import courses
from services.store.database import snapshot


class ResponseItem(BaseModel):
    response: str
    students: int


class QuestionItem(BaseModel):
    question: str
    name: str
    assessments: Sequence[str] = Field(description="By name.")
    concepts: Sequence[str] = Field(description="By name. If it has none, its assessments.")
    suggested: bool = Field(description="Whether its concepts are only Recourse's suggestion.")
    answers: int = Field(description="First attempts: one for each student who has answered.")
    share_right: float | None = Field(description="Of first attempts.")
    discrimination: float | None = Field(
        description="The mark's correlation with the rest of its assessment."
    )
    wrong_responses: Sequence[ResponseItem] = Field(description="The commonest.")
    flag: str | None = Field(description="Why it looks mis-keyed or broken.")
    cleared: bool = Field(description="The teacher lets it be set as practice, whatever its flag.")
    left_out: bool = Field(description="The teacher has left it out of mastery and practice.")


class QuestionList(Listing):
    items: list[QuestionItem]


class MissedQuestionItem(BaseModel):
    question: str
    name: str
    missed: int
    students: int


class ReteachItem(BaseModel):
    concept: str
    name: str
    missed: int = Field(description="The students who got at least half of its questions wrong.")
    students: int = Field(description="Those who answered on it in the last seven days.")
    questions: Sequence[MissedQuestionItem]


class ReteachList(Listing):
    items: list[ReteachItem]


def list_questions(query: CourseQuery) -> QuestionList:
    return QuestionList(items=_load_items(_find_course(query)))


def list_reteach(query: CourseQuery) -> ReteachList:
    course = _find_course(query)
    with snapshot() as db:
        concepts = list_concepts_to_reteach(db, course)
    items = [
        ReteachItem(
            concept=concept.key,
            name=concept.name,
            missed=concept.missed,
            students=concept.students,
            questions=[
                MissedQuestionItem(
                    question=each.key, name=each.name, missed=each.missed, students=each.students
                )
                for each in concept.questions
            ],
        )
        for concept in concepts
    ]
    return ReteachList(items=items)


def export_questions(course: Course) -> ExportRows:
    names = ("question", "name", "answers", "share_right", "discrimination", "flag", "cleared", "left_out")
    numbers = range(1, SHOWN_RESPONSES + 1)
    response_names = [name for n in numbers for name in (f"wrong_response_{n}", f"students_{n}")]
    yield *names, "assessments", "concepts", *response_names
    for item in _load_items(course):
        responses = [cell for each in item.wrong_responses for cell in (each.response, each.students)]
        yield (
            *(getattr(item, name) for name in names),
            "; ".join(item.assessments),
            "; ".join(item.concepts),
            *responses,
            *[None] * (len(response_names) - len(responses)),
        )


def _find_course(query: CourseQuery) -> Course:
    with snapshot() as db:
        return courses.get_course(db, query.source, query.course)


def _load_items(course: Course) -> list[QuestionItem]:
    with snapshot() as db:
        reports = add_responses(db, course, load_reports(db, course).values())
    return [_as_item(report) for report in sorted(reports, key=lambda report: report.key)]


def _as_item(report: QuestionReport) -> QuestionItem:
    tally, status = report.tally, report.status
    return QuestionItem(
        question=report.key,
        name=report.name,
        assessments=report.assessments,
        concepts=report.concepts,
        suggested=report.suggested,
        answers=tally.answers,
        share_right=_rounded(tally.share_right),
        discrimination=_rounded(tally.discrimination),
        wrong_responses=[ResponseItem(**each._asdict()) for each in report.wrong_responses],
        flag=status.flag.kind.reason if status.flag else None,
        cleared=status.cleared,
        left_out=status.left_out,
    )


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 4)
