"""Storing what a file or the LMS says of concepts, links and questions, and taking a file's word back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from itertools import pairwise

from sqlalchemy import Connection

from services.core.changes import CourseChange
from services.core.concept_map import ConceptMap, Links, MapEntry, Origin, Subject
from services.core.errors import InputError
from services.core.language import _
from services.core.records import Course
from services.core.uploads import Upload
from services.flows.content.linked_runs import telling_linked_runs
from services.flows.content.map_building import rebuild_map
from services.store.content import map_entries, outcomes, questions


def save_syllabus(
    db: Connection,
    course: Course,
    upload: Upload,
    import_id: int | None = None,
    *,
    origin: Origin | None = None,
) -> set[CourseChange]:
    """Store an upload's concepts, links and questions. With no origin, it is a file."""
    origin = origin or (Origin.BANK if upload.from_question_bank else Origin.FILE)
    now = datetime.now(UTC)
    described = ((now, each) for each in upload.outcomes)
    changes = outcomes.save_outcomes(db, course.source_id, described, import_id)
    entries = [*_concept_entries(upload), *_question_entries(upload)]
    mapping = _mapping_entries(upload)
    if entries or mapping:
        with telling_linked_runs(db, course):
            map_entries.remove_entries(db, [course.id], origin, [each for each in mapping if not each.value])
            entries += [each for each in mapping if each.value or import_id]
            map_entries.add_entries(db, course.id, origin, entries, import_id)
            rebuilt = rebuild_map(db, course)
        refuse_loop(rebuilt.map, upload.links)
        changes |= rebuilt.changes
    return changes


def withdraw_import(db: Connection, course: Course, import_id: int) -> set[CourseChange]:
    """Take back what an import said of the map, and delete the questions that nothing speaks of now."""
    changes = outcomes.withdraw_outcomes(db, course.source_id, import_id)
    with telling_linked_runs(db, course):
        map_entries.remove_import(db, import_id)
        questions.delete_unmentioned(db, course.id)
        return changes | rebuild_map(db, course).changes


def refuse_loop(resolved: ConceptMap, new: Links) -> None:
    """Refuse new prerequisites that are part of a loop, and name it."""
    asked = {
        tuple(resolved.successors.get(end, end) for end in pair)
        for pair, kind in new.items()
        if kind == "prerequisite"
    }
    for loop in resolved.loops:
        if places := [place for place, pair in enumerate(pairwise(loop)) if pair in asked]:
            from_new_link = [*loop[places[0] : -1], *loop[: places[0] + 1]]
            raise InputError(
                _(
                    "That makes a loop of prerequisites, so none of them could come first: %(loop)s. "
                    "Remove one of these links, or make it “related”.",
                    loop=" → ".join(resolved.names.get(key, key) for key in from_new_link),
                )
            )


def _concept_entries(upload: Upload) -> Iterator[MapEntry]:
    mentioned = [concept for pair, kind in upload.links.items() if kind != "none" for concept in pair]
    mentioned += [concept for _question, concept in upload.question_map if concept]
    for key in mentioned + [concept.id for concept in upload.concepts]:
        yield MapEntry(Subject.CONCEPT, key)
    for key, name, url in upload.concepts:
        yield from _unless_blank(key, {Subject.CONCEPT_NAME: name, Subject.CONCEPT_URL: url})
    for key, description in upload.concept_descriptions.items():
        yield MapEntry(Subject.CONCEPT_DESCRIPTION, key, description)
    for (source, target), kind in upload.links.items():
        yield MapEntry(Subject.LINK, source, kind, target)


def _question_entries(upload: Upload) -> Iterator[MapEntry]:
    for key in [key for key, concept in upload.question_map if concept] + [q.id for q in upload.questions]:
        yield MapEntry(Subject.QUESTION, key, upload.from_question_bank)
    for key, name, url in upload.questions:
        yield from _unless_blank(key, {Subject.QUESTION_NAME: name, Subject.QUESTION_URL: url})
    for key, text in upload.question_texts.items():
        yield MapEntry(Subject.QUESTION_TEXT, key, text)


def _mapping_entries(upload: Upload) -> list[MapEntry]:
    concepts_of: dict[str, set[str]] = defaultdict(set)
    for question, concept in upload.question_map:
        concepts_of[question].update([concept] if concept else [])
    return [MapEntry(Subject.QUESTION_CONCEPTS, key, sorted(own)) for key, own in concepts_of.items()]


def _unless_blank(key: str, details: Mapping[Subject, str | None]) -> list[MapEntry]:
    return [MapEntry(subject, key, value) for subject, value in details.items() if value]
