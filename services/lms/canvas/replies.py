"""The fields of Canvas's replies that Recourse uses. A student's own words are never among them."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, model_validator

from services.events.values import attempt_limit, identifier, label, moment, number, ordinal

# Ids go into paths, so one that is not a number is refused.
Id = Annotated[str, Field(pattern=r"^[0-9]{1,30}$"), BeforeValidator(identifier)]
Key = Annotated[str | None, BeforeValidator(identifier)]
Name = Annotated[str | None, BeforeValidator(label)]
Time = Annotated[datetime | None, BeforeValidator(moment)]
Points = Annotated[float | None, BeforeValidator(number)]
Count = Annotated[int, BeforeValidator(lambda value: min(ordinal(value), 10**6))]
Limit = Annotated[int | None, BeforeValidator(attempt_limit)]


def _at(*path: str, default: Any = None) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


class CanvasRecord(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        """Read null and a missing field alike, since Canvas writes either."""
        return (
            {name: own for name, own in fields.items() if own is not None}
            if isinstance(fields, dict)
            else fields
        )


class NamedRecord(CanvasRecord):
    id: Id
    name: Name = Field(None, validation_alias=AliasChoices("name", "title"))


class CanvasCourse(NamedRecord):
    workflow_state: str = "available"
    concluded: bool = False
    time_zone: str = "UTC"
    locale: Key = None  # if the course has a language of its own
    start_at: Time = None
    end_at: Time = None
    term_start_at: Time = _at("term", "start_at")
    term_end_at: Time = _at("term", "end_at")
    grading_standard_id: Key = None  # 0 is Canvas's own scheme, and None is no scheme
    grading_scheme: list[tuple[Name, Points]] = []  # each grade, and the least share that earns it

    @property
    def starts_at(self) -> datetime | None:
        return self.start_at or self.term_start_at

    @property
    def ends_at(self) -> datetime | None:
        return self.end_at or self.term_end_at


class Dates(BaseModel):
    """An override holds only the dates that it changes, and null lifts one."""

    due_at: Time = None
    unlock_at: Time = None
    lock_at: Time = None


class Override(Dates):
    student_ids: list[Id] | None = None
    course_section_id: Key = None
    group_id: Id | None = None  # a group of students, or a differentiation tag
    course_id: Key = None
    unassign_item: bool | None = None


class Assignment(NamedRecord, Dates):
    published: bool = True
    points_possible: Points = None
    grading_type: str = "points"
    quiz_id: Id | None = None
    is_quiz_lti_assignment: bool = False  # a New Quiz
    has_submitted_submissions: bool = False
    only_visible_to_overrides: bool = False
    visible_to_everyone: bool = True  # false also if its module is assigned to some only
    has_overrides: bool = False
    overrides: list[Override] | None = None  # left out if the token may not see them

    @property
    def is_restricted(self) -> bool:
        return self.only_visible_to_overrides or not self.visible_to_everyone


class ClassicQuiz(NamedRecord, Dates):
    assignment_id: Id | None = None
    quiz_type: str = "assignment"
    published: bool = True
    allowed_attempts: Limit = 1
    version_number: Count = 0
    question_count: Count = 0
    points_possible: Points = None
    has_access_code: bool = False
    ip_filter: str = ""
    hide_results: str = ""
    one_time_results: bool = False
    show_correct_answers: bool = False
    show_correct_answers_last_attempt: bool = False
    show_correct_answers_at: Time = None
    hide_correct_answers_at: Time = None
    only_visible_to_overrides: bool = False
    all_dates: list[Dates] = []


class NewQuiz(CanvasRecord):
    id: Id  # that of its assignment
    allows_retakes: bool | None = _at("quiz_settings", "multiple_attempts", "multiple_attempts_enabled")
    limits_attempts: bool | None = _at("quiz_settings", "multiple_attempts", "attempt_limit")
    max_attempts: Limit = _at("quiz_settings", "multiple_attempts", "max_attempts")
    needs_code: bool | None = _at("quiz_settings", "require_student_access_code")
    filters_addresses: bool | None = _at("quiz_settings", "filter_ip_address")
    shuffles: bool | None = _at("quiz_settings", "shuffle_questions")
    restricts_results: bool | None = _at("quiz_settings", "result_view_settings", "result_view_restricted")


class ModuleItem(NamedRecord):
    type: str = ""
    content_id: Key = None
    page_url: Key = None
    published: bool = True
    completion_requirement: dict[str, Any] = {}


class Module(NamedRecord):
    published: bool = True
    unlock_at: Time = None
    require_sequential_progress: bool = False
    prerequisite_module_ids: list[Id] = []
    items: list[ModuleItem] | None = None  # left out if there are many

    def gated_items(self) -> Iterator[tuple[ModuleItem, bool]]:
        """Yield each item, and whether a student must meet some requirement to reach it."""
        has_requirements = bool(self.prerequisite_module_ids)
        for item in self.items or ():
            yield item, has_requirements
            has_requirements |= self.require_sequential_progress and bool(item.completion_requirement)


class Page(CanvasRecord):
    url: str  # the last part of its address
    body: str = ""
    only_visible_to_overrides: bool = False
    visible_to_everyone: bool = True
    unlock_at: Time = None
    lock_at: Time = None


class Enrollment(CanvasRecord):
    id: Id
    user_id: Id
    type: str = ""
    enrollment_state: str = "active"
    course_section_id: Key = None
    limit_privileges_to_course_section: bool = False
    created_at: Time = None
    updated_at: Time = None
    last_activity_at: Time = None
    user_name: Name = _at("user", "name")
    user_uuid: Key = _at("user", "uuid")
    override_score: Points = _at("grades", "override_score")
    unposted_final_score: Points = _at("grades", "unposted_final_score")
    final_score: Points = _at("grades", "final_score")


class Question(CanvasRecord):
    """A question of a Classic Quiz, or of a bank."""

    id: Id
    assessment_question_id: Id | None = None
    quiz_group_id: Id | None = None
    question_name: Name = None
    question_type: str = ""
    question_text: str = ""
    points_possible: Points = None


class QuestionGroup(CanvasRecord):
    question_points: Points = None
    assessment_question_bank_id: Id | None = None


class Outcome(NamedRecord):
    vendor_guid: Key = None
    alignments: list[str] = []


class OutcomeResults(CanvasRecord):
    outcomes: list[Outcome] = _at("linked", "outcomes", default=[])


class QuestionMark(CanvasRecord):
    question_id: Id
    correct: bool | str = "undefined"
    points: Points = None


class QuizVersion(CanvasRecord):
    """A version of a student's attempt at a Classic Quiz. Other work has a history of the same shape."""

    id: Id | None = None
    attempt: Count = 0
    extra_attempts: Count = 0
    score: Points = None
    workflow_state: str = ""
    submitted_at: Time = None
    preview_url: str = ""
    # It is a list only once the attempt is handed in.
    submission_data: Annotated[
        list[QuestionMark] | None, BeforeValidator(lambda value: value if isinstance(value, list) else None)
    ] = None

    @property
    def marks(self) -> list[QuestionMark]:
        """Its marks, without the entries for passages to read."""
        return [mark for mark in self.submission_data or () if mark.correct != "no_score"]

    @property
    def version(self) -> int:
        found = re.search(r"[?&]version=([0-9]{1,9})", self.preview_url)
        return int(found[1]) if found else 0


class Submission(CanvasRecord):
    id: Id
    user_id: Id | None = None  # withheld while marking is anonymous
    assignment_id: Id
    attempt: Count = 0
    extra_attempts: Count = 0
    score: Points = None
    workflow_state: str = ""
    excused: bool = False
    missing: bool = False
    submitted_at: Time = None
    graded_at: Time = None
    posted_at: Time = None
    submission_history: list[QuizVersion | None] = []


class StudentWork(CanvasRecord):
    user_id: Id
    submissions: list[Submission] = []


class Progress(CanvasRecord):
    """A job in Canvas. Sites have been seen to wrap it, or to give only its address."""

    id: Id | None = Field(None, validation_alias=AliasChoices(AliasPath("progress", "id"), "id"))
    progress_url: str = ""
    workflow_state: str = "queued"
    file_url: str | None = Field(
        None,
        validation_alias=AliasChoices(AliasPath("results", "url"), AliasPath("results", "attachment", "url")),
    )
    file_id: Id | None = _at("results", "attachment_id")


class ClassicReport(CanvasRecord):
    file_id: Id | None = _at("file", "id")
    file_url: str | None = _at("file", "url")


class QuizSubmission(CanvasRecord):
    id: Id
    user_id: Id | None = None


class File(CanvasRecord):
    url: str


class NewQuizItem(CanvasRecord):
    """A question of a New Quiz, one taken from a bank, a draw from a bank, or a passage to read."""

    id: Key = None
    position: Count = 0
    entry_type: str = "Item"
    points_possible: Points = None
    entry: dict[str, Any] = {}


class ItemResponse(CanvasRecord):
    item_id: Key = None
    item_type: str = ""
    score: Points = None


class ReportRow(CanvasRecord):
    """An attempt in a New Quiz's Student Analysis report."""

    user_id: Key = _at("student_data", "id")
    attempt: Count = _at("student_data", "attempt", default=0)
    submitted_at: Time = _at("student_data", "submitted_at")
    item_responses: list[ItemResponse] = []
