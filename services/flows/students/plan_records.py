"""Opening, revising and closing a student's stored plans."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from services.core.advice import Advice, PlanInputs, WrongAnswer
from services.core.learning import Answer, History, Need, Plan
from services.core.records import Course
from services.flows.outbound.announcements import announce_plans
from services.flows.students.study_plans import read_plans
from services.store.outbound import channels, digests
from services.store.students import plans
from services.store.teaching import plan_actions


@dataclass(frozen=True)
class PlanningResult:
    history: History
    needs: Sequence[Need]
    plans: Sequence[Plan]

    def correct_on(self, concept: str) -> int:
        return sum(answer.correct and concept in answer.concepts for answer in self.history)

    def closing_state(self, target: str, correct_at_opening: int) -> str:
        """A prediction can rise by itself, so only correct answers on the target count as achieving it."""
        recovered = all(need.concept != target for need in self.needs)
        return "achieved" if recovered and self.correct_on(target) > correct_at_opening else "unconfirmed"


def store_plans(
    db: Connection,
    course: Course,
    model_id: int | None,
    results: Mapping[int, PlanningResult],
    *,
    announce: Collection[int],
) -> None:
    """Make each enrolment's open plans those of its result."""
    unmatched = plans.open_plans(db, results)
    set_aside, rows = plan_actions.verdicts_of_lapsed_plans(db, results), []
    for enrolment_id, result in results.items():
        for rank, plan in enumerate(result.plans, 1):
            advice = _advice(plan, result.history).model_dump(mode="json")
            old = unmatched.pop((enrolment_id, plan.target), None)
            rows.append(
                {
                    "enrolment_id": enrolment_id,
                    "target": plan.target,
                    "rank": rank,
                    "revision": old.revision + (old.advice["steps"] != advice["steps"]) if old else 1,
                    "model_id": model_id,
                    "advice": advice,
                    "inputs": _inputs(course, result.history).model_dump(mode="json"),
                    "correct_at_opening": result.correct_on(plan.target),
                    **set_aside.get((enrolment_id, plan.target), {"verdict": None, "set_aside_until": None}),
                }
            )
    plans.save_plans(db, rows, announced=announce)
    _announce(db, course, announce)
    ended = {
        old.id: results[old.enrolment_id].closing_state(old.target, old.correct_at_opening)
        for old in unmatched.values()
    }
    plans.close_plans(db, ended)


def _announce(db: Connection, course: Course, enrolment_ids: Collection[int]) -> None:
    """Tell the source's receivers of the plans that this transaction has opened or revised."""
    if not enrolment_ids or not channels.webhooks(db, course.source_id):
        return
    if made := {row.id: row for row in digests.plans_just_made(db, enrolment_ids)}:
        found = read_plans(db, course, keys={row.student for row in made.values()})
        announce_plans(db, course, [(made[plan.id].person_id, plan) for plan in found if plan.id in made])


def _advice(plan: Plan, history: History) -> Advice:
    wrong = [history[position] for position in plan.evidence]
    evidence = [
        WrongAnswer(question=answer.question, concepts=answer.concepts, time=_when(answer))
        for answer in wrong
    ]
    return Advice.model_validate(asdict(plan) | {"evidence": evidence})


def _inputs(course: Course, history: History) -> PlanInputs:
    return PlanInputs(
        answers=len(history),
        last_answer_at=_when(history[-1]),
        course_revision=course.revision,
        threshold=course.threshold,
        solver=course.solver,
    )


def _when(answer: Answer) -> datetime:
    return datetime.fromtimestamp(answer.time, UTC)
