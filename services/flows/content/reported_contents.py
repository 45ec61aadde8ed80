"""Following a course's contents as the LMS's snapshots give them, without undoing what a person has set.

Only what differs between two reports is stored.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from sqlalchemy import Connection

from services.core.changes import CourseChange
from services.core.concept_map import Origin
from services.core.readings import Assessment
from services.core.records import Course
from services.core.snapshots import CourseOutline, OutlinedAssessment
from services.core.uploads import Named, Upload
from services.files.frameworks import related_links
from services.files.moodle_quiz import category_concepts
from services.flows.content.map_building import rebuild_map
from services.flows.content.syllabus_edits import save_syllabus
from services.store import courses
from services.store.content import assessments, map_entries, placements, versions
from services.store.inbound import snapshots

NO_OUTLINE = CourseOutline(None, None, "UTC", ())


@dataclass
class ReportedContents:
    outline: CourseOutline
    names: dict[str, str | None]  # by question, as are the next two
    concepts_of: dict[str, tuple[str, ...]] = field(default_factory=dict)
    quizzes_of: dict[str, set[str]] = field(default_factory=dict)
    concepts: set[Named] = field(default_factory=set)
    nestings: set[tuple[str, str]] = field(default_factory=set)  # a category and one inside it


def load_reported(db: Connection, course_id: int) -> ReportedContents:
    """Work out a course's concepts from its latest snapshots: each question's outcomes, or its category."""
    bank = snapshots.load_bank(db, course_id)
    outline = snapshots.load_outline(db, course_id) or NO_OUTLINE
    reported = ReportedContents(outline, {question.key: question.name for question in bank})
    homes: dict[str, list[OutlinedAssessment]] = defaultdict(list)
    for quiz in outline.assessments:
        for key in quiz.questions:
            homes[key].append(quiz)
    reported.quizzes_of = {key: {quiz.key for quiz in quizzes} for key, quizzes in homes.items()}
    for question in bank:
        outcomes = [Named(*each) for each in question.outcomes]
        path = [] if outcomes else category_concepts(question.categories)
        reported.nestings.update((outer.id, inner.id) for outer, inner in pairwise(path))
        reported.concepts.update(outcomes, path)
        if own := outcomes or path[-1:]:
            reported.concepts_of[question.key] = tuple(concept.id for concept in own)
    return reported


def follow_contents(
    db: Connection, course: Course, before: ReportedContents, after: ReportedContents, time: datetime
) -> set[CourseChange]:
    present = {each.key for each in after.outline.assessments}
    withdrawn = [
        (course.id, time, Assessment(each.key, visible=False, blanks=frozenset({"due_at"})))
        for each in before.outline.assessments
        if each.key not in present
    ]
    changes = assessments.describe_assessments(db, withdrawn)

    upload = Upload(
        rows=0,
        concepts=list(after.concepts - before.concepts),
        links=related_links(list(after.concepts), after.nestings - before.nestings),
        questions=[Named(*each) for each in after.names.items() - before.names.items()],
        question_map=[
            (key, concept)
            for key in before.concepts_of.keys() | after.concepts_of.keys()
            if before.concepts_of.get(key) != after.concepts_of.get(key)
            for concept in after.concepts_of.get(key, (None,))
        ],
        from_question_bank=True,
    )
    changes |= save_syllabus(db, course, upload, origin=Origin.LMS)
    moved = {
        key: after.quizzes_of.get(key, set())
        for key in before.quizzes_of.keys() | after.quizzes_of.keys()
        if before.quizzes_of.get(key) != after.quizzes_of.get(key)
    }
    return changes | placements.place_as_listed(db, course.id, moved, "lms")


def merge_versions(db: Connection, course_id: int) -> tuple[set[CourseChange], set[int]]:
    """Move what events and files say of a question's versions to the question.

    Returns the changes to the course, and the enrolments whose answers moved.
    """
    if not (entry_of := versions.find_stored_versions(db, course_id)):
        return set(), set()
    map_entries.move_to_questions(db, course_id, entry_of)
    moved = versions.replace_versions(db, course_id, entry_of)
    return rebuild_map(db, courses.course_by_id(db, course_id)).changes, moved
