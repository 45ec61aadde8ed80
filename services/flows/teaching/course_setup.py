"""The set-up that teachers do for their own course. Edits are stored the way imports are."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from services.core.advice import THRESHOLD_CHOICES
from services.core.errors import InputError, NotFoundError
from services.core.records import Course, Visitor
from services.core.uploads import CourseRow, LinkKind, Named, Upload, fault_in_dates
from services.core.weekly import ANSWERING, MISSED_WORK, NAVIGATION
from services.flows.cohorts import weekly_results, weekly_schedule
from services.flows.inbound.uploads import apply_upload
from services.flows.lti import rosters
from services.flows.teaching import course_settings
from services.flows.teaching.teacher_pages import page_of
from services.flows.transaction import transaction
from services.store import classroom, courses, histories, mapping, models, sources
from services.store.database import snapshot


@dataclass
class Question:
    key: str
    name: str | None
    quizzes: Sequence[str]
    concepts: Sequence[str]


def course_page(visitor: Visitor) -> dict[str, Any]:
    course = visitor.course
    with snapshot() as db:
        counts = classroom.plan_counts(db, course.id)
        levers = {*classroom.activity_types(db, course.id), *_asked_for(db, course), *course.locked_levers}
        return {
            "previews": [
                (threshold, sum(own[n] for own in counts), sum(own[n] > 0 for own in counts))
                for n, threshold in enumerate(THRESHOLD_CHOICES)
            ],
            "levers": sorted(levers - NAVIGATION | {ANSWERING, MISSED_WORK}),
            "linked_runs": len(courses.courses_of_curriculum(db, course.curriculum_id)) - 1,
            "roster_problem": rosters.roster_problem(db, course),
            "linkable": _linkable(db, visitor),
        }


def save_dates(course: Course, start: date, end: date, timezone: str) -> None:
    if fault := fault_in_dates(start, end):
        raise InputError(f"Check the dates: {fault}.")
    _apply(course, course=CourseRow(start, end, None, None, timezone))
    _review_again(course)


def save_levers(course: Course, locked: Collection[str]) -> None:
    course_settings.configure(course, locked_levers=sorted(locked))
    _review_again(course)


def link_run(visitor: Visitor, other_id: int) -> None:
    """Join the curriculum of another course of the same teacher."""
    course = visitor.course
    with transaction() as db:
        other = next((each for each in _linkable(db, visitor) if each.id == other_id), None)
        if other is None:
            raise NotFoundError("You can link only a course that you also teach.")
        if not course.starts_on or not course.ends_on:
            raise InputError("Set this course's dates first.")
        key = models.get_curriculum(db, other.curriculum_id, lock=True).key or f"runs of course {other.key}"
        models.update_curriculum(db, other.curriculum_id, key=key)
    _apply(course, course=CourseRow(course.starts_on, course.ends_on, None, key, None))
    _review_again(course)


def questions_page(course: Course, *, search: str, page: int) -> dict[str, Any]:
    with snapshot() as db:
        names, questions = _names(db, course), _questions(db, course)
    return {
        "page": page_of(_found(questions, names, search), page),
        "names": names,
        "total": len(questions),
        "unmapped": sum(not question.concepts for question in questions),
    }


def map_questions(
    course: Course, concept_name: str, *, keys: Collection[str] | None, search: str, add: bool
) -> None:
    """Add a concept to questions, or take it off. With no keys, that is all that the search finds."""
    with snapshot() as db:
        names, questions = _names(db, course), _questions(db, course)
    chosen = _found(questions, names, search) if keys is None else [q for q in questions if q.key in keys]
    if not chosen or not concept_name:
        raise InputError("Name a concept, and tick at least one question.")
    known = {name.casefold(): key for key, name in names.items()}
    concept = known.get(concept_name.casefold(), concept_name)
    wanted = {q.key: {*q.concepts, concept} if add else set(q.concepts) - {concept} for q in chosen}
    pairs = [(key, each) for key, concepts in wanted.items() for each in sorted(concepts) or [""]]
    _apply(course, questions=[*map(Named, wanted)], question_map=pairs)


def concepts_page(course: Course, *, page: int) -> dict[str, Any]:
    with snapshot() as db:
        details, links = histories.concept_details(db, course), classroom.list_links(db, course.curriculum_id)
    worded: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for source, target, kind in links:
        wordings = ("Comes before", "Builds on") if kind == "prerequisite" else ("Related to", "Related to")
        worded[source][wordings[0]][target] = worded[target][wordings[1]][source] = None
    rows = sorted(
        ((key, name or key, url) for key, (name, url) in details.items()), key=lambda row: row[1].casefold()
    )
    return {"page": page_of(rows, page), "names": {key: name for key, name, _ in rows}, "links": worded}


def save_concepts(course: Course, concepts: Sequence[Named]) -> None:
    with transaction() as db:
        _require_concepts(db, course, [concept.id for concept in concepts])
        classroom.describe_concepts(db, course.curriculum_id, concepts)


def save_link(course: Course, source: str, target: str, kind: LinkKind) -> None:
    if source == target:
        raise InputError("Choose two different concepts.")
    with snapshot() as db:
        _require_concepts(db, course, [source, target])
    _apply(course, links={(target, source): "none", (source, target): kind})


def upload_file(course: Course, kind: str, path: Path, **options: Any) -> Upload:
    """Import a teacher's file, and return what was read."""
    # The readers are heavy, and most web processes never need them.
    from services.flows.inbound.imports import read_upload

    with snapshot() as db:
        source = next(source for source in sources.list_sources(db) if source.id == course.source_id)
    upload = read_upload(kind, path, source.name, course.key, **options)
    # These reach past the course: an alias merges two people, and a curriculum opens other runs' data.
    if upload.course or any(member.aliases for member in upload.roster):
        raise InputError("Only an operator can import aliases or a `course` file. Remove the `alias` column.")
    apply_upload(course.source_id, course.key, replace(_with_known_outcomes(course, upload), by_teacher=True))
    _review_again(course)
    return upload


def _with_known_outcomes(course: Course, upload: Upload) -> Upload:
    """Which concept a Canvas outcome is holds for the whole source, so a teacher's file follows that."""
    with snapshot() as db:
        known = mapping.outcome_concepts(db, course.source_id, [each.outcome for each in upload.outcomes])
    key = {each.concept: known.get(each.outcome, each.outcome) for each in upload.outcomes}
    return replace(
        upload,
        outcomes=(),
        concepts=[each._replace(id=key.get(each.id, each.id)) for each in upload.concepts],
        links={(key.get(a, a), key.get(b, b)): kind for (a, b), kind in upload.links.items()},
    )


def _apply(of: Course, **contents: Any) -> None:
    apply_upload(of.source_id, of.key, Upload(rows=0, **contents))


def _review_again(course: Course) -> None:
    with transaction() as db:
        weekly_schedule.schedule_course(db, courses.course_by_id(db, course.id))


def _asked_for(db: Connection, course: Course) -> set[str]:
    """The levers of the weekly plans now in use."""
    if not (review := weekly_results.latest_review(db, course)):
        return set()
    plans = [risk.plan for risk in review.risks]
    plans += [plan for group in review.groups for plan in (group.plan, group.first_step)]
    return {lever for plan in plans if plan for lever in plan.minimums}


def _linkable(db: Connection, visitor: Visitor) -> list[Course]:
    """An operator's link opens one course alone, so it shows no others."""
    taught = classroom.taught_by(db, visitor.person_id) if visitor.person_id else []
    return [other for other in taught if other.curriculum_id != visitor.course.curriculum_id]


def _names(db: Connection, course: Course) -> dict[str, str]:
    names = histories.concept_names(db, course).items()
    return {key: name for key, name in names if not key.startswith(histories.QUIZ_PREFIX)}


def _questions(db: Connection, course: Course) -> list[Question]:
    questions = (Question(*row) for row in classroom.list_questions(db, course.id))
    return sorted(questions, key=lambda q: (bool(q.concepts), q.quizzes, len(q.key), q.key))


def _found(questions: Sequence[Question], names: dict[str, str], search: str) -> list[Question]:
    def words(question: Question) -> str:
        concepts = (names.get(concept, concept) for concept in question.concepts)
        return "\n".join([question.key, question.name or "", *question.quizzes, *concepts]).casefold()

    return [question for question in questions if search.casefold() in words(question)]


def _require_concepts(db: Connection, course: Course, keys: Collection[str]) -> None:
    if not histories.concept_details(db, course).keys() >= set(keys):
        raise NotFoundError("This course has no such concept.")
