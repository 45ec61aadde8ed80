"""A teacher's files, which must not reach beyond their course."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from services.core.errors import InputError
from services.core.records import Course
from services.core.uploads import Upload
from services.flows.course_settings import source_of
from services.flows.inbound.uploads import apply_upload
from services.flows.teaching.course_setup import review_again
from services.store.content import outcomes, questions
from services.store.database import snapshot


def quizzes(course: Course) -> dict[str, str]:
    """The name of each quiz that events have shown, by its id."""
    with snapshot() as db:
        return questions.quiz_names(db, course.id)


def upload_file(course: Course, kind: str, path: Path, **options: Any) -> Upload:
    """Import a teacher's file, and return what was read."""
    # The readers are heavy, and most web processes never need them.
    from services.flows.inbound.imports import read_upload

    upload = read_upload(kind, path, source_of(course).name, course.key, **options)
    # These reach past the course: an alias merges two people, and a curriculum opens other runs' data.
    if upload.course or any(member.aliases for member in upload.roster):
        raise InputError("Only an operator can import aliases or a `course` file. Remove the `alias` column.")
    apply_upload(course.source_id, course.key, replace(_with_known_outcomes(course, upload), by_teacher=True))
    review_again(course)
    return upload


def _with_known_outcomes(course: Course, upload: Upload) -> Upload:
    """Which concept a Canvas outcome is holds for the whole source, so a teacher's file follows that."""
    with snapshot() as db:
        known = outcomes.outcome_concepts(db, course.source_id, [each.outcome for each in upload.outcomes])
    key = {each.concept: known.get(each.outcome, each.outcome) for each in upload.outcomes}
    return replace(
        upload,
        outcomes=(),
        concepts=[each._replace(id=key.get(each.id, each.id)) for each in upload.concepts],
        links={(key.get(a, a), key.get(b, b)): kind for (a, b), kind in upload.links.items()},
    )
