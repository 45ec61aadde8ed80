"""Study plans as they are stored, served and shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum

from pydantic import BaseModel, Field

from services.core.language import _, format_percent, ngettext

MAX_OPEN_PLANS = 3  # concepts with a plan, for each student
THRESHOLD_CHOICES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


class Verdict(StrEnum):
    USEFUL = "useful"
    NOT_USEFUL = "not_useful"
    WRONG = "wrong"
    DONE = "done"
    SNOOZED = "snoozed"


PAUSES = (Verdict.DONE, Verdict.SNOOZED)  # they say when to look again, and nothing of the plan's worth


@dataclass(frozen=True)
class MasteryOnDay:
    """A point of a student's timeline."""

    day: date
    concepts: dict[str, float]


class PlanState(StrEnum):
    OPEN = "open"
    ACHIEVED = "achieved"
    LAPSED = "unconfirmed"
    REPLACED = "replaced"  # by a newer plan that the student was given
    WITHDRAWN = "withdrawn"  # by the teacher


class AdviceStep(BaseModel):
    concept: str
    correct_answers: int
    review: bool = Field(description="The questions that the student can open run out, so it needs review.")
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


class PlanProgress(BaseModel):
    """Where a student stands with a plan. A question maps to its assessment, if one is known."""

    done: tuple[int, ...]  # for each step, the right answers so far
    right: tuple[str, ...]  # the plan's own questions that are now right
    reachable: dict[str, str | None]  # those that the student can open
    mistakes: tuple[dict[str, str | None], ...]  # for each step, the wrong answers to go over
    hosted: tuple[str, ...] = ()  # those of its own that the LMS lets them practise outside any quiz
    secret: tuple[str, ...] = ()  # those that they have not answered, and cannot freely look at


@dataclass(frozen=True)
class StoredPlan:
    """A plan as its row holds it."""

    id: int
    enrolment_id: int
    state: PlanState
    rank: int
    revision: int
    advice: Advice
    inputs: PlanInputs
    correct_at_opening: int  # right answers on the target
    verdict: Verdict | None
    earlier_verdict: Verdict | None
    set_aside_until: datetime | None
    assigned_at: datetime | None
    reviewed: Sequence[str]  # the steps that the student ticked by hand


class LinkedQuestion(BaseModel):
    question: str
    name: str | None
    text: str | None
    url: str | None = Field(description="Where it is answered: its own address, or else its assessment's.")
    assessment: str | None
    assessment_name: str | None

    @property
    def title(self) -> str:
        return self.name or _("Question %(id)s", id=self.question)

    @property
    def place(self) -> str:
        """What to call the page that `url` opens."""
        return self.assessment_name or self.title


class PracticeQuestion(LinkedQuestion):
    right: bool
    reachable: bool = Field(description="The student can open it now.")
    hosted: bool = Field(description="Its `url` opens a practice page, with it and the step's later ones.")
    secret: bool = Field(description="The student has not seen it. Do not show them its name or text.")


class NamedStep(AdviceStep):
    name: str
    url: str | None = Field(description="The concept's material.")
    done: int = Field(description="The right answers so far.")
    finished: bool
    practice: tuple[PracticeQuestion, ...] = Field(description="The step's `questions`, with their links.")
    mistakes: tuple[LinkedQuestion, ...] = Field(description="For a review: the wrong answers to go over.")

    def task(self) -> str:
        """Say what the student is to do, as in "review, then get 2 questions right"."""
        count = self.correct_answers
        if not self.review:
            return ngettext("get %(count)s question right", "get %(count)s questions right", count)
        if not count:
            return _("review")
        return ngettext(
            "review, then get %(count)s question right", "review, then get %(count)s questions right", count
        )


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
    earlier_verdict: Verdict | None = Field(
        description="What they said before, if it still holds: `useful` goes with `done` or `snoozed`."
    )
    set_aside_until: datetime | None
    sent: datetime | None = Field(description="When the teacher sent it.")
    assigned: datetime | None = Field(
        description="When the student got it, by sending or self-service. Its steps do not change after that."
    )
    seen: datetime | None = Field(description="When the student first opened it.")

    def is_set_aside(self) -> bool:
        return self.set_aside_until is not None and self.set_aside_until > datetime.now(UTC)

    @property
    def verdicts(self) -> list[Verdict]:
        """The verdicts that hold now, the latest first. All but "useful" run out."""
        given = filter(None, (self.verdict, self.earlier_verdict))
        return [verdict for verdict in given if verdict is Verdict.USEFUL or self.is_set_aside()]

    @property
    def answers_asked(self) -> int:
        return sum(step.correct_answers for step in self.steps)

    @property
    def answers_done(self) -> int:
        return sum(step.done for step in self.steps)

    def instruction(self) -> str:
        """Put the steps on one line."""
        return " → ".join(_("%(concept)s (%(task)s)", concept=s.name, task=s.task()) for s in self.steps)

    def expectation(self) -> str:
        """Say what the model expects of the steps, and whether that falls short of the goal."""
        before, after = format_percent(self.mastery), format_percent(self.mastery_after)
        if not any(step.correct_answers for step in self.steps):
            return _("Mastery is %(before)s. The model cannot say how much a review will add.", before=before)
        if self.reaches_goal:
            return _(
                "The model expects mastery to go from %(before)s to %(after)s.", before=before, after=after
            )
        return _(
            "The model expects mastery to go from %(before)s to %(after)s, short of the goal of %(goal)s.",
            before=before,
            after=after,
            goal=format_percent(self.goal),
        )
