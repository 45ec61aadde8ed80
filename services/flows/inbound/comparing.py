"""Telling what an import or an undo changes in a course. It shows only what its teachers may know."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.imports import ChangedThing, ImportChanges
from services.core.language import _
from services.core.records import Course
from services.flows.content import map_differences
from services.flows.inbound import course_details
from services.store import courses, stated_details
from services.store.content import assessments, placements
from services.store.inbound.imported_facts import FactChanges, FactKey
from services.store.inbound.marks import CountedMark
from services.store.people import rosters
from services.store.people.rosters import MemberInCourse
from services.store.stated_details import StatedDetail

Details = Mapping[str, Any]  # by the names of a file's columns
_COLUMN_OF = {"due_at": "due", "opens_at": "opens", "closes_at": "closes"}


@dataclass(frozen=True)
class ComparedCourse:
    """All of a course that a file can change, except its facts."""

    course: Course
    details: Details
    members: Mapping[int, MemberInCourse]  # by enrolment
    assessments: Mapping[str, Details]
    placed: Mapping[tuple[str, str], None]
    map: map_differences.MapState


def load_state(db: Connection, course_id: int) -> ComparedCourse:
    course = courses.course_by_id(db, course_id)
    return ComparedCourse(
        course,
        course_details.load_values(db, course),
        rosters.load_members(db, course.id),
        {
            key: {_COLUMN_OF.get(detail, detail): getattr(each, detail) for detail in assessments.DETAILS}
            for key, each in assessments.load_assessments(db, course.id).items()
        },
        dict.fromkeys(placements.load_placed(db, course.id)),
        map_differences.load_map_state(db, course),
    )


def with_questions(db: Connection, state: ComparedCourse) -> ComparedCourse:
    """Read a state's questions, and their places, again."""
    placed = dict.fromkeys(placements.load_placed(db, state.course.id))
    return replace(state, placed=placed, map=map_differences.load_map_state(db, state.course))


def compare_states(changes: ImportChanges, before: ComparedCourse, after: ComparedCourse) -> None:
    def describe(key: str, old: Details | None, new: Details | None) -> str:
        title = _title(key, (new or old or {}).get("name"))
        return f"{title}: {_differences(after.course, old, new)}" if old and new else title

    def describe_placement(place: tuple[str, str], *_values: None) -> str:
        quiz = after.assessments.get(place[0]) or before.assessments.get(place[0], {})
        return f"{place[1]} → {quiz.get('name') or place[0]}"

    changes.compare("people", _people(before), _people(after), describe)
    changes.compare(
        "aliases", _aliases(before), _aliases(after), lambda key, old, new: f"{key} → {new or old}"
    )
    changes.compare("assessments", before.assessments, after.assessments, describe)
    changes.compare("placements", before.placed, after.placed, describe_placement)
    if differences := _differences(after.course, before.details, after.details):
        changes.add_all("course", "changed", [differences])
    in_map = map_differences.compare_maps(before.map, after.map)
    things: tuple[ChangedThing, ...] = ("concepts", "links", "questions")
    for thing in things:
        for difference, titles in getattr(in_map, thing)._asdict().items():
            changes.add_all(thing, difference, titles)
    changes.other_runs += in_map.other_runs


def _people(state: ComparedCourse) -> dict[str, Details]:
    return {
        it.key: {
            "name": it.name,
            "role": it.role,
            "left": it.left_at,
            "result": it.result,
            "section": it.sections,
        }
        for it in state.members.values()
    }


def _aliases(state: ComparedCourse) -> dict[str, str]:
    return {alias: _title(it.key, it.name) for it in state.members.values() for alias in it.aliases}


def count_facts(changes: ImportChanges, state: ComparedCourse, facts: FactChanges) -> None:
    def describe(key: FactKey, old: tuple[Any, ...] | None, new: tuple[Any, ...] | None) -> str:
        if facts.kind == "answers":
            return _describe_mark(state, key[0], key[2], key[1], [each[0] for each in (old, new) if each])
        name, shown = key[2], slice(1)
        if facts.kind == "scores":  # with its maximum
            name, shown = state.assessments[name]["name"] or _("assessment %(id)s", id=name), slice(2)
        values = [" / ".join(_cell(state.course, it) for it in each[shown]) for each in (old, new) if each]
        return _describe_fact(state, key[0], name, key[1], values)

    changes.compare(facts.kind, facts.before, facts.after, describe)
    changes.add(facts.kind, "unchanged", facts.unchanged)


def count_marks(
    changes: ImportChanges,
    state: ComparedCourse,
    before: Mapping[CountedMark, bool],
    after: Mapping[CountedMark, bool],
) -> None:
    def describe(key: CountedMark, old: bool | None, new: bool | None) -> str:
        known = [mark for mark in (old, new) if mark is not None]
        return _describe_mark(state, key.enrolment_id, key.question, key.time, known)

    changes.compare("marks", before, after, describe)


def count_overruled(db: Connection, changes: ImportChanges, state: ComparedCourse, import_id: int) -> None:
    """Count where an import says otherwise than the LMS or a teacher, whose word stands."""
    titles: dict[ChangedThing, list[str]] = defaultdict(list)
    for thing, title in _find_overruled(db, state, stated_details.load_of_import(db, import_id)):
        titles[thing].append(title)
    titles["concepts"] += map_differences.overruled(db, state.course, import_id)
    for thing, own in titles.items():
        changes.add_all(thing, "overruled", own)


def _find_overruled(
    db: Connection, state: ComparedCourse, said: list[StatedDetail]
) -> Iterator[tuple[ChangedThing, str]]:
    course, removed = state.course, placements.load_removed(db, state.course.id)
    keys = {each.key for each in said if each.subject == "assessment"}
    by_hand = {
        (each.key, each.detail): each.value
        for each in stated_details.load_details(db, course.id, "assessment", keys)
        if each.speaker == stated_details.HAND
    }
    for each in said:
        if each.subject == "member" and each.detail == "role" and each.enrolment_id:
            member = state.members[each.enrolment_id]
            if member.role != (each.value or "student"):
                yield "people", f"{_title(member.key, member.name)}: role {member.role}"
        elif each.subject == "assessment" and by_hand.get((each.key, each.detail), each.value) != each.value:
            details, column = state.assessments[each.key], _COLUMN_OF.get(each.detail, each.detail)
            yield (
                "assessments",
                f"{_title(each.key, details['name'])}: {column} {_cell(course, details[column])}",
            )
        elif each.subject == "course" and state.details[each.detail] != each.value:
            yield "course", f"{each.detail} {_cell(course, state.details[each.detail])}"
        elif each.subject == "placement":
            for place in ((quiz, each.key) for quiz in each.value):
                if place in removed and place not in state.placed:
                    yield "placements", f"{each.key} → {place[0]}"


def _describe_mark(
    state: ComparedCourse, enrolment_id: int, question: str, time: datetime, marks: Sequence[bool]
) -> str:
    words = [_("right") if mark else _("wrong") for mark in marks]
    return _describe_fact(state, enrolment_id, _("question %(id)s", id=question), time, words)


def _describe_fact(
    state: ComparedCourse, enrolment_id: int, name: str, time: datetime, values: Sequence[str]
) -> str:
    member = state.members[enrolment_id]
    return f"{member.name or member.key}, {name}, {_cell(state.course, time)}: {' → '.join(values)}"


def _title(key: str, name: str | None) -> str:
    return f"{name} ({key})" if name and name != key else key


def _differences(course: Course, old: Details, new: Details) -> str:
    differing = (name for name in new if old[name] != new[name])
    return "; ".join(f"{name} {_cell(course, old[name])} → {_cell(course, new[name])}" for name in differing)


def _cell(course: Course, value: Any) -> str:
    """Write a value as a file would hold it."""
    if isinstance(value, datetime):
        return f"{value.astimezone(ZoneInfo(course.timezone)):%Y-%m-%d %H:%M}"
    if isinstance(value, list):
        return ", ".join(value) or "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    return "-" if value is None else str(value)
