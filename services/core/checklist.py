"""How far a student has come with a plan's steps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from services.core.advice import AdviceStep, PlanProgress, StoredPlan
from services.core.learning import Answer, History
from services.core.reach import Reach

MISTAKES_PER_STEP = 5


def is_step_finished(step: AdviceStep, done: int, reviewed: Collection[str]) -> bool:
    """Say whether a step has its right answers. One that asks for none is ticked by the student."""
    return done >= step.correct_answers if step.correct_answers else step.concept in reviewed


@dataclass(frozen=True)
class Checklist:
    steps: Sequence[AdviceStep]
    ticks: Sequence[Sequence[Answer]]  # for each step, the right answers that count towards it
    reviewed: Collection[str]
    slipped: bool  # they have answered wrongly on one of its concepts since it was made

    @classmethod
    def of(cls, plan: StoredPlan, history: History) -> "Checklist":
        since = plan.inputs.last_answer_at.timestamp()
        concepts = {step.concept for step in plan.advice.steps}
        slipped = any(
            answer.time > since and not answer.correct and not concepts.isdisjoint(answer.concepts)
            for answer in history
        )
        return cls(plan.advice.steps, _find_ticks(plan.advice.steps, history, since), plan.reviewed, slipped)

    @property
    def finished(self) -> bool:
        return all(
            is_step_finished(step, len(ticks), self.reviewed)
            for step, ticks in zip(self.steps, self.ticks, strict=True)
        )

    @property
    def last_tick(self) -> float | None:
        return max((answer.time for ticks in self.ticks for answer in ticks), default=None)

    def can_be_finished(self, reach: Reach) -> bool:
        """Say whether every question that is still to get right can be opened."""
        return all(
            len(ticks) + sum(question in reach for question in _still_to_do(step, ticks))
            >= step.correct_answers
            for step, ticks in zip(self.steps, self.ticks, strict=True)
            if step.questions
        )

    def covers(self, asked: Sequence[AdviceStep]) -> bool:
        """Say whether finishing this plan would also do all that these steps ask."""
        own = {step.concept: (step, ticks) for step, ticks in zip(self.steps, self.ticks, strict=True)}
        return all(step.concept in own and _is_within(step, *own[step.concept]) for step in asked)


def describe_progress(
    steps: Sequence[AdviceStep], ticks: Sequence[Sequence[Answer]], history: History, reach: Reach
) -> PlanProgress:
    named = [question for step in steps for question in step.questions]
    answered = {answer.question for answer in history}
    solved = {answer.question for answer in history if answer.correct}

    def mistakes(step: AdviceStep) -> dict[str, str | None]:
        skipped = solved | reach.contents.withheld
        missed = (
            a.question for a in reversed(history) if step.concept in a.concepts and a.question not in skipped
        )
        sat_in = ((question, reach.sat_in(question)) for question in dict.fromkeys(filter(None, missed)))
        return dict(islice((each for each in sat_in if each[1] not in reach.unreviewable), MISTAKES_PER_STEP))

    return PlanProgress(
        done=tuple(map(len, ticks)),
        right=tuple(question for question in named if question in solved),
        reachable={question: reach.assessment_for(question) for question in named if question in reach},
        mistakes=tuple(mistakes(step) if step.review else {} for step in steps),
        hosted=tuple(question for question in named if question in reach.hosted),
        secret=tuple(each for each in named if each not in answered and not reach.can_look_at(each)),
    )


def _find_ticks(steps: Sequence[AdviceStep], history: History, since: float) -> list[list[Answer]]:
    """Give each step the right answers that count towards it, no answer twice.

    A step's own questions count first. Any other on its concept counts too, as a quiz may draw its questions
    at random, unless the student had already got it right when the plan was made.
    """
    first_right: dict[str | int, Answer] = {}
    for position, answer in enumerate(history):
        if answer.correct:
            first_right.setdefault(answer.question or position, answer)
    ticks = [[first_right.pop(key) for key in step.questions if key in first_right] for step in steps]
    for answer in first_right.values():
        if answer.time > since:
            with_room = (
                own
                for step, own in zip(steps, ticks, strict=True)
                if step.concept in answer.concepts and len(own) < step.correct_answers
            )
            if (own := next(with_room, None)) is not None:
                own.append(answer)
    return ticks


def _still_to_do(step: AdviceStep, ticks: Sequence[Answer]) -> set[str]:
    return set(step.questions).difference(answer.question for answer in ticks)


def _is_within(asked: AdviceStep, own: AdviceStep, ticks: Sequence[Answer]) -> bool:
    if not asked.correct_answers:
        return own.review
    return asked.correct_answers <= own.correct_answers - len(ticks) and set(asked.questions) <= set(
        own.questions
    )
