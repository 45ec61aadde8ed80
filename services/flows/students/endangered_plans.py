"""Telling beforehand which assigned plans a change to a course may end. It needs no model."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from services.core.checklist import Checklist
from services.flows.students.plan_lifecycle import follow_merges, is_in_hand
from services.flows.students.reaches import find_reaches
from services.store.content import concepts, contents
from services.store.students import histories, plans

_STUDENTS_AT_ONCE = 200


class Footing(NamedTuple):
    """What an assigned plan rests on."""

    is_safe: bool  # otherwise it stays open only while the model asks for its target
    answers_digest: int  # of the student's answers on its concepts


def load_footings(db: Connection, course_id: int) -> dict[int, Footing]:
    """Load the footing of each open plan that a student has been given, by the plan's id."""
    footings: dict[int, Footing] = {}
    if not (students := plans.list_students_with_assigned(db, course_id)):
        return footings
    # Not the cached contents, since the change may yet be rolled back.
    known, successors = contents.load_contents(db, course_id), concepts.load_successors(db, course_id)
    for start in range(0, len(students), _STUDENTS_AT_ONCE):
        some = students[start : start + _STUDENTS_AT_ONCE]
        given, reaches = plans.load_assigned_plans(db, some), find_reaches(db, known, some)
        for student, history in histories.load_histories(db, some).items():
            for plan in follow_merges(given[student], successors, history):
                own = {step.concept for step in plan.advice.steps}
                footings[plan.id] = Footing(
                    is_in_hand(plan, history, reaches[student]) or Checklist.of(plan, history).finished,
                    hash(tuple(answer for answer in history if not own.isdisjoint(answer.concepts))),
                )
    return footings


def count_endangered(before: Mapping[int, Footing], after: Mapping[int, Footing]) -> int:
    """Count the plans that have gone with their student, or that the change touches and leaves unsafe."""
    return sum(
        plan not in after or (after[plan] != footing and not after[plan].is_safe)
        for plan, footing in before.items()
    )
