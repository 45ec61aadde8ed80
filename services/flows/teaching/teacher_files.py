"""A teacher's files, which must not reach beyond their course."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from services.core.errors import InputError
from services.core.language import _
from services.core.records import Course, SourceKind
from services.core.uploads import Upload
from services.files.choices import Choices
from services.flows.course_settings import source_of
from services.flows.inbound.uploads import MarkChanges, apply_upload
from services.flows.teaching.course_setup import review_again
from services.lms import vendor_of
from services.store.content import outcomes, questions
from services.store.database import snapshot


@dataclass(frozen=True)
class UploadsPage:
    foreign_kinds: Sequence[str]  # the kinds of file that only other LMSs export
    quiz_names: Mapping[str, str]  # of each quiz that events have shown, by its id


@dataclass(frozen=True)
class UploadedFile:
    read: Upload
    marks: MarkChanges | None


def load_uploads_page(course: Course) -> UploadsPage:
    own = vendor_of(source_of(course).kind).export_kinds
    exported = [kind for lms in SourceKind for kind in vendor_of(lms).export_kinds]
    with snapshot() as db:
        return UploadsPage(
            [kind for kind in exported if kind not in own], questions.quiz_names(db, course.id)
        )


def upload_file(course: Course, kind: str, path: Path, **options: Any) -> UploadedFile:
    """Import a teacher's file, and return what was read and what it changed."""
    # The readers are heavy, and most web processes never need them.
    from services.flows.inbound.file_reading import read_upload

    upload = read_upload(kind, path, source_of(course).name, course.key, Choices(**options))
    # These reach past the course: an alias merges two people, and a curriculum opens other runs' data.
    if upload.course or any(member.aliases for member in upload.roster):
        raise InputError(
            _("Only an operator can import aliases or a `course` file. Remove the `alias` column.")
        )
    own = replace(_with_known_outcomes(course, upload), by_teacher=True)
    marks = apply_upload(course.source_id, course.key, own)
    review_again(course)
    return UploadedFile(upload, marks)


def _with_known_outcomes(course: Course, upload: Upload) -> Upload:
    """Rename the file's outcomes to the concepts that the source already has for them.

    Which concept an outcome is holds for the whole source, so one teacher's file must not change it.
    """
    with snapshot() as db:
        known = outcomes.outcome_concepts(db, course.source_id, [each.outcome for each in upload.outcomes])
    key = {each.concept: known.get(each.outcome, each.outcome) for each in upload.outcomes}
    return replace(
        upload,
        outcomes=(),
        concepts=[each._replace(id=key.get(each.id, each.id)) for each in upload.concepts],
        links={(key.get(a, a), key.get(b, b)): kind for (a, b), kind in upload.links.items()},
    )
