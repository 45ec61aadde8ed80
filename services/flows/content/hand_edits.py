"""A teacher's own word on concepts, links and questions, which outranks every other."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count

from sqlalchemy import Connection

from services.core.concept_map import (
    NO_QUIZ,
    ConceptMap,
    Links,
    MapEntry,
    MappedQuestion,
    Origin,
    Subject,
    fold_name,
    is_quiz,
)
from services.core.language import _
from services.core.records import Course
from services.core.uploads import LinkKind
from services.flows.content.linked_runs import telling_linked_runs
from services.flows.content.map_building import load_map, rebuild_map
from services.flows.content.syllabus_edits import refuse_loop
from services.flows.transaction import transaction
from services.store import courses, sources
from services.store.content import map_entries, syllabus
from services.store.students import replanning


class MapEditor:
    """Collects edits to a course's map. Its attributes say how the map stands before them."""

    def __init__(self, db: Connection, course: Course) -> None:
        self.db, self.course = db, course
        self._map: ConceptMap = load_map(db, course.curriculum_id)
        self.concepts = self._map.courses[course.id].concepts
        self.questions: dict[str, MappedQuestion] = dict(self._map.courses[course.id].questions)
        self.links, self.successors = self._map.links, self._map.successors
        in_use = syllabus.concepts_in_use(db, course)
        self.names = {NO_QUIZ: _("Other questions")} | {
            key: name or key for key, (name, _url) in in_use.items()
        }
        self._entries: dict[tuple[Subject, str, str], MapEntry] = {}
        self._has_withdrawn = False

    def find(self, name: str) -> str | None:
        """Find the concept with this name. A quiz that stands in for one does not count."""
        folded = fold_name(name)
        return next(
            (key for key, own in self.names.items() if fold_name(own) == folded and not is_quiz(key)), None
        )

    def find_or_add(self, name: str) -> str:
        if key := self.find(name):
            return key
        taken = {*self.names, *self._map.names, *self.successors}
        candidates = (f"{number}: {name}" if number else name for number in count())
        key = next(each for each in candidates if each not in taken and not is_quiz(each))
        self.names[key] = name
        self._say(Subject.CONCEPT, key)
        self._say(Subject.CONCEPT_NAME, key, name)
        return key

    def set_concepts(self, question: str, keys: Collection[str]) -> None:
        """Give a question these concepts. With none, its quiz stands in."""
        for key in keys:
            self._adopt(key)
        self.questions[question] = MappedQuestion(tuple(sorted(keys)), Origin.HAND)
        self._say(Subject.QUESTION_CONCEPTS, question, sorted(keys))

    def forget_choices(self, questions: Collection[str]) -> int:
        """Let the other origins speak for these questions again, and count those that had a choice."""
        return self._withdraw([self.course.id], Subject.QUESTION_CONCEPTS, questions)

    def accept(self, keys: Collection[str]) -> tuple[int, int]:
        """Make what is suggested of these concepts the teacher's own. Count concepts and questions."""
        suggested = {
            question: mapped.concepts
            for question, mapped in self.questions.items()
            if mapped.origin is Origin.SUGGESTION and any(key in keys for key in mapped.concepts)
        }
        for question, own in suggested.items():
            self.set_concepts(question, own)
        with_material = [each for key, each in self.concepts.items() if key in keys and each.url_suggested]
        for concept in with_material:
            self.set_material(concept.key, concept.url)
        accepted = {key for own in suggested.values() for key in own if key in keys}
        return len(accepted | {concept.key for concept in with_material}), len(suggested)

    def rename(self, key: str, name: str) -> None:
        if key not in self.concepts or self.concepts[key].suggested:
            self._adopt(key)
            self.accept([key])
        self._hold_namesakes(key)
        self.names[key] = name
        self._say(Subject.CONCEPT_NAME, key, name)

    def set_material(self, key: str, url: str | None) -> None:
        if key not in self.concepts or self.concepts[key].suggested:
            self._adopt(key)
        self._say(Subject.CONCEPT_URL, key, url)

    def link(self, source: str, target: str, kind: LinkKind) -> None:
        """Link two concepts, in place of any link between them."""
        if kind != "none":
            self._adopt(source)
            self._adopt(target)
        self._say(Subject.LINK, target, "none", source)
        self._say(Subject.LINK, source, kind, target)

    def merge(self, key: str, into: str) -> None:
        self._adopt(into)
        self.accept([key])
        self._hold_namesakes(key)
        self._say(Subject.CONCEPT_SUCCESSOR, key, into)

    def delete(self, key: str) -> None:
        self._adopt(key)  # so that its name is known if it is restored
        self._hold_namesakes(key)
        self._say(Subject.CONCEPT_SUCCESSOR, key, None)

    def restore(self, key: str) -> bool:
        """Take back a merge or a deletion, in whichever run it was made. False if there was none."""
        return bool(self._withdraw(self._map.courses.keys(), Subject.CONCEPT_SUCCESSOR, [key]))

    def save(self) -> None:
        if not (self._entries or self._has_withdrawn):
            return
        with telling_linked_runs(self.db, self.course):
            map_entries.add_entries(self.db, self.course.id, Origin.HAND, self._entries.values())
            rebuilt = rebuild_map(self.db, self.course)
        refuse_loop(rebuilt.map, self._new_links())
        replanning.record_changes(self.db, rebuilt.changes)

    def _new_links(self) -> Links:
        """List the links that are edited, and those that a merge moves to another concept."""
        said = self._entries.values()
        merged = {entry.key for entry in said if entry.subject is Subject.CONCEPT_SUCCESSOR}
        moved = {pair: kind for pair, kind in self.links.items() if not merged.isdisjoint(pair)}
        return moved | {(each.key, each.target): each.value for each in said if each.subject is Subject.LINK}

    def _adopt(self, key: str) -> None:
        """Keep a concept whatever becomes of the suggestion or the file that it came from."""
        self._say(Subject.CONCEPT, key)
        concept = self.concepts.get(key)
        if concept and concept.suggested and (Subject.CONCEPT_NAME, key, "") not in self._entries:
            self._say(Subject.CONCEPT_NAME, key, concept.name or key)

    def _hold_namesakes(self, key: str) -> None:
        """Merge for good those that are one with this concept only by its name."""
        for namesake in (each for each, first in self._map.namesakes.items() if first == key):
            self._say(Subject.CONCEPT_SUCCESSOR, namesake, key)

    def _say(self, subject: Subject, key: str, value: object = None, target: str = "") -> None:
        self._entries[subject, key, target] = MapEntry(subject, key, value, target)

    def _withdraw(self, course_ids: Collection[int], subject: Subject, keys: Collection[str]) -> int:
        entries = [MapEntry(subject, key) for key in keys]
        removed = map_entries.remove_entries(self.db, course_ids, Origin.HAND, entries)
        self._has_withdrawn |= bool(removed)
        return removed


@contextmanager
def editing_map(course: Course) -> Iterator[MapEditor]:
    """Edit the map as it stands now, under a lock, so that a colleague's edit is never lost."""
    with transaction() as db:
        sources.lock_source(db, course.source_id)
        editor = MapEditor(db, courses.course_by_id(db, course.id))
        yield editor
        editor.save()
