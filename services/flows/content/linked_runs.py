"""What a course shares with its linked runs, and telling their teachers when that changes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.concept_map import Links, MappedQuestion, Origin
from services.core.language import _, format_day
from services.core.map_changes import MapChange
from services.core.records import Course
from services.store import courses
from services.store.content import concepts, links, map_notices, questions


@dataclass(frozen=True)
class SharedMap:
    """The part of one run's map that the others can change."""

    names: Mapping[str, str]
    successors: Mapping[str, str | None]
    links: Links
    questions: Mapping[str, MappedQuestion]


def list_linked_runs(db: Connection, course: Course) -> list[Course]:
    return [run for run in courses.courses_of_curriculum(db, course.curriculum_id) if run.id != course.id]


def run_title(course: Course) -> str:
    """Name a course so that it can be told from another run with the same name."""
    title = _("%(name)s (id %(id)s)", name=course.name, id=course.key) if course.name else course.key
    if not course.starts_on:
        return title
    return _("%(course)s, from %(day)s", course=title, day=format_day(course.starts_on))


def load_shared(db: Connection, course_id: int) -> SharedMap:
    return SharedMap(
        {each.key: each.name or each.key for each in concepts.list_concepts(db, course_id)},
        concepts.load_successors(db, course_id),
        links.load_links(db, courses.course_by_id(db, course_id).curriculum_id),
        questions.load_mapped(db, course_id),
    )


@contextmanager
def telling_linked_runs(db: Connection, course: Course) -> Iterator[None]:
    """Leave each linked run a notice of what this block changes for it."""
    before = {run.id: load_shared(db, run.id) for run in list_linked_runs(db, course)}
    yield
    for run_id, shared in before.items():
        if changes := list_changes(shared, load_shared(db, run_id)):
            map_notices.add_notice(db, run_id, course.id, changes)


def list_changes(before: SharedMap, after: SharedMap) -> list[MapChange]:
    """List what differs for one run, the changes to what it had first."""
    before = _with_later_keys(before, after)
    names = {**before.names, **after.names}
    changes = []
    for key, name in before.names.items():
        if successor := after.successors.get(key):
            changes.append(MapChange("merged", name, names.get(successor, successor)))
        elif key not in after.names:
            changes.append(MapChange("removed", name))
        elif after.names[key] != name:
            changes.append(MapChange("renamed", name, after.names[key]))
    for pair in sorted({pair for pair, _kind in before.links.items() ^ after.links.items()}):
        first, second = (names.get(end, end) for end in pair)
        kind = after.links.get(pair, "none")
        if kind != "none":
            changes.append(MapChange(kind, first, second))
        elif pair[::-1] not in after.links and after.names.keys() >= set(pair):
            changes.append(MapChange("no_link", first, second))
    if moved := _count_moved(before, after):
        changes.append(MapChange("questions", questions=moved))
    return changes + [
        MapChange("added", name) for key, name in after.names.items() if key not in before.names
    ]


def _with_later_keys(before: SharedMap, after: SharedMap) -> SharedMap:
    """Give each concept the key of the one that has its name afterwards. To a teacher they are the same."""
    key_of = {name: key for key, name in after.names.items() if key not in before.names}
    later = {
        key: key_of[name] for key, name in before.names.items() if key not in after.names and name in key_of
    }

    def follow(key: str) -> str:
        return later.get(key, key)

    return SharedMap(
        {follow(key): name for key, name in before.names.items()},
        before.successors,
        {(follow(source), follow(target)): kind for (source, target), kind in before.links.items()},
        {key: it._replace(concepts=tuple(map(follow, it.concepts))) for key, it in before.questions.items()},
    )


def _count_moved(before: SharedMap, after: SharedMap) -> int:
    """Count the questions that have followed another run's to new concepts."""
    differing = before.questions.items() ^ after.questions.items()
    following = {key for key, mapped in differing if mapped.origin is Origin.LINKED}

    def concepts_of(shared: SharedMap, key: str) -> set[str | None]:
        own = shared.questions[key].concepts if key in shared.questions else ()
        return {after.successors.get(concept, concept) for concept in own}

    return sum(concepts_of(before, key) != concepts_of(after, key) for key in following)
