"""A teacher's files, which are shown before they are imported, and must not reach beyond their course."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import UUID, uuid4

from services.core.errors import InputError, NotFoundError
from services.core.imports import ImportChanges, ImportOrigin, StoredImport
from services.core.language import _
from services.core.records import Course, SourceKind, Visitor
from services.core.uploads import Upload
from services.files.choices import Choices
from services.flows.course_settings import source_of
from services.flows.inbound import undoing
from services.flows.inbound.uploads import AppliedUpload, apply_upload, preview_upload
from services.flows.teaching.course_setup import review_again
from services.flows.teaching.paging import Paged, paginate
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.store.content import outcomes, questions
from services.store.database import snapshot
from services.store.inbound import imports

_MAX_NAME_BYTES = 200


@dataclass(frozen=True)
class UploadsPage:
    foreign_kinds: Sequence[str]  # the kinds of file that only other LMSs export
    imports: Paged[StoredImport]


@dataclass(frozen=True)
class UploadedFile:
    name: str
    read: Upload
    applied: AppliedUpload


def load_uploads_page(course: Course, *, page: int) -> UploadsPage:
    own = vendor_of(source_of(course).kind).export_kinds
    exported = [kind for lms in SourceKind for kind in vendor_of(lms).export_kinds]
    return UploadsPage(
        [kind for kind in exported if kind not in own], paginate(undoing.list_imports(course), page)
    )


def list_quizzes(course: Course) -> dict[str, str]:
    """Name each quiz that holds questions, by its id."""
    with snapshot() as db:
        return questions.quiz_names(db, course.id)


def keep_file(course: Course, name: str, content: bytes) -> UUID:
    """Keep a file until it is confirmed, and return its key."""
    key = uuid4()
    with transaction() as db:
        imports.add_waiting(db, course.id, key, _plain_name(name), content)
    return key


def _plain_name(name: str) -> str:
    """Make a name safe for a file of ours. It is kept, since some exports' names say what they hold."""
    last_part = name.replace("\\", "/").rpartition("/")[2]
    printable = "".join(character for character in last_part if character.isprintable())
    return printable.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore").strip(". ") or "upload"


def discard_file(course: Course, key: UUID) -> None:
    with transaction() as db:
        imports.delete_waiting(db, course.id, key)


def is_imported(key: UUID) -> bool:
    with snapshot() as db:
        return imports.is_imported(db, key)


def preview_file(course: Course, key: UUID, kind: str | None, choices: Choices) -> UploadedFile:
    name, upload = _read(course, key, kind, choices)
    return UploadedFile(name, upload, preview_upload(course.source_id, course.key, upload))


def import_file(visitor: Visitor, key: UUID, kind: str | None, choices: Choices) -> UploadedFile | None:
    """Import a file that waits to be confirmed. None if it has been imported already."""
    course = visitor.course
    try:
        name, upload = _read(course, key, kind, choices)
    except NotFoundError:
        if is_imported(key):
            return None
        raise
    applied = apply_upload(course.source_id, course.key, upload, ImportOrigin(name, visitor.person_id, key))
    review_again(course)
    return UploadedFile(name, upload, applied) if applied else None


def get_own_import(course: Course, import_id: int) -> StoredImport:
    """Find an import that the course's teachers may undo."""
    found = undoing.get_import(undoing.list_imports(course), import_id)
    if found.reaches_beyond_course:
        raise InputError(_("This import reaches beyond the course, so only an operator can undo it."))
    return found


def undo_import(course: Course, import_id: int, *, dry_run: bool) -> ImportChanges:
    return undoing.undo_import(course, get_own_import(course, import_id).id, dry_run=dry_run)


def _read(course: Course, key: UUID, kind: str | None, choices: Choices) -> tuple[str, Upload]:
    # The readers are heavy, and most web processes never need them.
    from services.flows.inbound.file_reading import read_upload

    with snapshot() as db:
        if not (waiting := imports.find_waiting(db, course.id, key)):
            raise NotFoundError(_("That file is no longer waiting to be imported. Upload it again."))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / waiting.file_name
        path.write_bytes(waiting.content)
        upload = read_upload(kind, path, source_of(course).name, course.key, choices)
    # These reach past the course: an alias merges two people, and a curriculum opens other runs' data.
    if upload.course or any(member.aliases for member in upload.roster):
        raise InputError(
            _("Only an operator can import aliases or a `course` file. Remove the `alias` column.")
        )
    return waiting.file_name, replace(_with_known_outcomes(course, upload), by_teacher=True)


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
