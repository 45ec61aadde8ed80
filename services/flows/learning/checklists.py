"""A plan as its student sees it. These records hold no mastery figure, so no page of theirs can show one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from textwrap import shorten

from services.core.advice import LinkedQuestion, NamedStep, StudyPlan
from services.core.language import _

_START_OF_TEXT = 110  # characters


@dataclass(frozen=True)
class ListedQuestion:
    key: str
    label: str
    url: str | None
    right: bool


@dataclass(frozen=True)
class QuizQuestions:
    quiz: str | None  # its name, where one is known
    questions: Sequence[ListedQuestion]


@dataclass(frozen=True)
class ChecklistStep:
    concept: str
    name: str
    material_url: str | None
    asked: int  # right answers. With none, the student ticks the step by hand
    done: int
    done_elsewhere: int  # by other questions on the concept than those listed
    finished: bool
    review: bool
    practice: Sequence[QuizQuestions]
    closed: int  # questions that can no longer be opened, and so are not listed
    mistakes: Sequence[QuizQuestions]

    @property
    def to_answer(self) -> list[ListedQuestion]:
        return [question for quiz in self.practice for question in quiz.questions if not question.right]

    def quiz_of(self, question: ListedQuestion) -> str | None:
        return next(group.quiz for group in self.practice if question in group.questions)

    @property
    def can_be_worked_on(self) -> bool:
        return not self.finished and (bool(self.to_answer) or not self.closed)


@dataclass(frozen=True)
class StudentChecklist:
    id: int  # of the plan
    name: str
    steps: Sequence[ChecklistStep]
    sent: bool
    achieved_at: datetime | None

    @property
    def total(self) -> int:
        """Count the ticks: one for each right answer, and one for a step that asks for none."""
        return sum(step.asked or 1 for step in self.steps)

    @property
    def done(self) -> int:
        return sum(step.done if step.asked else step.finished for step in self.steps)

    @property
    def next_step(self) -> ChecklistStep | None:
        return (
            None if self.achieved_at else next((step for step in self.steps if step.can_be_worked_on), None)
        )


def as_checklist(plan: StudyPlan, achieved_at: datetime | None, *, has_progress: bool) -> StudentChecklist:
    """Word a plan for its student. Until a worker has stored its progress, no question is called closed."""
    steps = [_as_step(step, has_progress) for step in plan.steps]
    return StudentChecklist(plan.id, plan.target_name, steps, plan.sent is not None, achieved_at)


def _as_step(step: NamedStep, has_progress: bool) -> ChecklistStep:
    right = {each.question for each in step.practice if each.right}
    left = [] if step.finished else [each for each in step.practice if not each.right]
    listed = [each for each in step.practice if each.right or (each in left and each.reachable)]
    return ChecklistStep(
        concept=step.concept,
        name=step.name,
        material_url=step.url,
        asked=step.correct_answers,
        done=min(step.done, step.correct_answers),
        done_elsewhere=max(step.done - len(right), 0),
        finished=step.finished,
        review=step.review,
        practice=_by_quiz(listed, right, secret={each.question for each in listed if each.secret}),
        closed=sum(not each.reachable for each in left) if has_progress else 0,
        mistakes=_by_quiz(step.mistakes, right=set(), secret=set()),
    )


def _by_quiz(questions: Iterable[LinkedQuestion], right: set[str], secret: set[str]) -> list[QuizQuestions]:
    grouped = defaultdict(list)
    for each in questions:
        # Its text comes before its name, which the LMS keeps from students and which may give the answer.
        label = _start_of(each.text) if each.text else each.title
        shown = _("a question that you have not seen yet") if each.question in secret else label
        listed = ListedQuestion(each.question, shown, each.url, each.question in right)
        grouped[each.assessment, each.assessment_name].append(listed)
    return [QuizQuestions(name, own) for (_key, name), own in grouped.items()]


def _start_of(text: str) -> str:
    start = shorten(text, _START_OF_TEXT, placeholder="…")
    return f"{text[:_START_OF_TEXT]}…" if start == "…" else start  # some languages have no spaces to cut at
