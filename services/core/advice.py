"""Study plans as they are stored, served and shown."""

from datetime import UTC, datetime
from enum import StrEnum

from pydantic import BaseModel, Field

MAX_OPEN_PLANS = 3
THRESHOLD_CHOICES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


class Verdict(StrEnum):
    USEFUL = "useful"
    NOT_USEFUL = "not_useful"
    WRONG = "wrong"
    DONE = "done"
    SNOOZED = "snoozed"


class AdviceStep(BaseModel):
    concept: str
    correct_answers: int
    review: bool = Field(description="The questions left to get right run out, so the material needs review.")
    questions: tuple[str, ...] = Field((), description="The questions that the prediction takes as right.")


class WrongAnswer(BaseModel):
    question: str | None
    concepts: tuple[str, ...]
    time: datetime


class Advice(BaseModel):
    target: str
    mastery: float = Field(description="The model's chance of a correct answer on the target now.")
    mastery_after: float = Field(description="The same chance after the steps.")
    goal: float
    reaches_goal: bool
    steps: tuple[AdviceStep, ...]
    evidence: tuple[WrongAnswer, ...] = Field(description="The wrong answers behind the plan.")
    inferred_graph: bool = Field(description="Related concepts were inferred, as the course has no links.")


class PlanInputs(BaseModel):
    answers: int = Field(description="How many of the student's answers the plan is based on.")
    last_answer_at: datetime
    course_revision: int
    threshold: float
    solver: str


class NamedStep(AdviceStep):
    name: str
    url: str | None

    def task(self) -> str:
        practice = f"get {self.correct_answers} question{'s' * (self.correct_answers != 1)} right"
        if not self.review:
            return practice
        return f"review, then {practice}" if self.correct_answers else "review"


class StudyPlan(Advice):
    id: int
    student: str
    student_name: str | None
    target_name: str
    rank: int = Field(description="1 is the student's most pressing plan.")
    steps: tuple[NamedStep, ...]
    model: int | None = Field(description="The tracing model's version; null for the preset starter.")
    revision: int
    inputs: PlanInputs
    opened_at: datetime
    updated_at: datetime
    verdict: Verdict | None = Field(description="What the teacher last said of the plan.")
    set_aside_until: datetime | None

    def is_set_aside(self) -> bool:
        return self.set_aside_until is not None and self.set_aside_until > datetime.now(UTC)

    def instruction(self) -> str:
        """The steps on one line."""
        return " → ".join(f"{step.name} ({step.task()})" for step in self.steps)

    def expectation(self) -> str:
        change = f"The model expects mastery to go from {self.mastery:.0%} to {self.mastery_after:.0%}"
        return f"{change}." if self.reaches_goal else f"{change}, short of the goal of {self.goal:.0%}."
