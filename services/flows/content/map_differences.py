"""What a change does to a course's concepts, links and questions, for showing before it is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection

from services.core.concept_map import Origin, Subject
from services.core.language import _
from services.core.records import Course
from services.flows.content.linked_runs import (
    SharedMap,
    list_changes,
    list_linked_runs,
    load_shared,
    run_title,
)
from services.store.content import concepts, links, map_entries, questions, syllabus


class Described(NamedTuple):
    title: str
    details: Any  # all that can change


@dataclass(frozen=True)
class MapState:
    concepts: Mapping[Any, Described]
    links: Mapping[Any, Described]
    questions: Mapping[Any, Described]
    linked_runs: Mapping[str, SharedMap]  # by title


class Differing(NamedTuple):
    """The titles of the things of one kind that differ."""

    new: Sequence[str]
    changed: Sequence[str]
    removed: Sequence[str]


@dataclass(frozen=True)
class MapDifference:
    concepts: Differing
    links: Differing
    questions: Differing
    other_runs: Sequence[str]  # the titles of the linked runs that change too


def load_map_state(db: Connection, course: Course) -> MapState:
    names = syllabus.concept_names(db, course)
    return MapState(
        concepts={
            each.key: Described(names[each.key], (each.name, each.url, each.description))
            for each in concepts.list_concepts(db, course.id)
        },
        links={
            pair: Described(_link_title(names, *pair, kind), kind)
            for pair, kind in links.load_links(db, course.curriculum_id).items()
        },
        questions={
            row.key: Described(row.name or row.key, (row.name, row.text, row.url, row.same_as, row.concepts))
            for row in questions.list_questions(db, course.id)
        },
        linked_runs={run_title(run): load_shared(db, run.id) for run in list_linked_runs(db, course)},
    )


def compare_maps(before: MapState, after: MapState) -> MapDifference:
    earlier, later = before.linked_runs, after.linked_runs
    return MapDifference(
        _compare(before.concepts, after.concepts),
        _compare(before.links, after.links),
        _compare(before.questions, after.questions),
        other_runs=[
            title
            for title in {**earlier, **later}
            if title not in earlier or title not in later or list_changes(earlier[title], later[title])
        ],
    )


def overruled(db: Connection, course: Course, import_id: int) -> list[str]:
    """Name the concepts, links and questions on which an import differs from a hand edit, which stands."""
    runs = [course.id, *(run.id for run in list_linked_runs(db, course))]
    by_hand = {
        (entry.subject, entry.key, entry.target): entry.value
        for entry in map_entries.load_entries(db, runs)
        if entry.origin is Origin.HAND
        and (entry.course_id == course.id or entry.subject in (Subject.CONCEPT_NAME, Subject.LINK))
    }
    names, gone = syllabus.concept_names(db, course), concepts.load_successors(db, course.id)
    question_names = {key: row.name for key, row in questions.question_details(db, course.id).items()}
    titles = []
    for subject, key, value, target in map_entries.list_imported(db, import_id):
        is_deleted = subject is Subject.CONCEPT and gone.get(key, key) is None
        if not is_deleted and by_hand.get((subject, key, target), value) == value:
            continue
        if subject is Subject.LINK:
            titles.append(_link_title(names, key, target, value))
        else:
            titles.append((question_names if subject is Subject.QUESTION_CONCEPTS else names).get(key) or key)
    return list(dict.fromkeys(titles))


def _compare(before: Mapping[Any, Described], after: Mapping[Any, Described]) -> Differing:
    kept = before.keys() & after.keys()
    return Differing(
        new=sorted(after[key].title for key in after.keys() - kept),
        changed=sorted(after[key].title for key in kept if before[key].details != after[key].details),
        removed=sorted(before[key].title for key in before.keys() - kept),
    )


def _link_title(names: Mapping[str, str], source: str, target: str, kind: str) -> str:
    ends = {"first": names.get(source, source), "second": names.get(target, target)}
    if kind == "prerequisite":
        return _("%(first)s before %(second)s", **ends)
    return _("%(first)s with %(second)s", **ends)
