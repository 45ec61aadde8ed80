"""The list of a course's imports, and the files that wait to be confirmed."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import Connection, Row, delete, exists, func, insert, select, text, update

from services.core.imports import ImportOrigin, StoredImport
from services.core.uploads import Upload
from services.store.tables.courses import courses
from services.store.tables.imports import imports, stated_details, waiting_uploads
from services.store.tables.people import people

WAITING_TIME = timedelta(hours=2)
MAX_WAITING = 10  # files in one course


def lock_imports(db: Connection, source_id: int, course_key: str) -> None:
    """Take the lock that allows one import or undo in a course at a time. It comes before all others."""
    statement = "SELECT pg_advisory_xact_lock(hashtext('imports'), hashtext(:course))"
    db.execute(text(statement), {"course": f"{source_id}:{course_key}"})


def add_import(db: Connection, course_id: int, upload: Upload, origin: ImportOrigin) -> int:
    """Record an import as begun, and return its id."""
    named = {row.quiz for row in upload.answers} | {row.assessment for row in upload.scores}
    new = insert(imports).values(
        course_id=course_id,
        kind=upload.kind,
        rows=upload.rows,
        imported_at=func.clock_timestamp(),
        assessment=named.pop() if len(named) == 1 else None,
        by_teacher=upload.by_teacher,
        finished=False,
        file_name=origin.file_name,
        teacher_id=origin.teacher_id,
    )
    return db.execute(new.returning(imports.c.id)).scalar_one()


def finish_import(db: Connection, import_id: int, upload_key: UUID | None) -> None:
    db.execute(update(imports).filter_by(id=import_id).values(finished=True, upload_key=upload_key))
    if upload_key:
        db.execute(delete(waiting_uploads).filter_by(key=upload_key))


def forget_details(db: Connection, import_id: int) -> None:
    db.execute(delete(stated_details).filter_by(import_id=import_id))


def delete_import(db: Connection, import_id: int) -> None:
    db.execute(delete(imports).filter_by(id=import_id))


def list_imports(db: Connection, course_id: int) -> list[StoredImport]:
    """List a course's imports, the newest first."""
    reaches_beyond = exists().where(
        stated_details.c.import_id == imports.c.id, stated_details.c.subject.in_(["alias", "course"])
    )
    rows = select(
        *imports.c["id", "kind", "file_name", "rows", "imported_at", "assessment", "by_teacher"],
        people.c.name.label("teacher_name"),
        imports.c.finished,
        reaches_beyond.label("reaches_beyond_course"),
    ).outerjoin_from(imports, people)
    found = db.execute(rows.where(imports.c.course_id == course_id).order_by(imports.c.id.desc()))
    return [StoredImport(**row) for row in found.mappings()]


def has_unfinished(db: Connection, course_id: int) -> bool:
    return bool(db.scalar(select(exists().where(imports.c.course_id == course_id, ~imports.c.finished))))


def is_imported(db: Connection, upload_key: UUID) -> bool:
    return bool(db.scalar(select(exists().where(imports.c.upload_key == upload_key))))


def add_waiting(db: Connection, course_id: int, key: UUID, file_name: str, content: bytes) -> None:
    """Keep a file until it is confirmed. The course's oldest make room for it."""
    newest_first = select(waiting_uploads.c.key).filter_by(course_id=course_id)
    surplus = newest_first.order_by(waiting_uploads.c.created_at.desc()).offset(MAX_WAITING - 1)
    db.execute(delete(waiting_uploads).where(waiting_uploads.c.key.in_(surplus)))
    new = {"key": key, "course_id": course_id, "file_name": file_name, "content": content}
    db.execute(insert(waiting_uploads).values(new))


def find_waiting(db: Connection, course_id: int, key: UUID) -> Row | None:
    found = select(*waiting_uploads.c["file_name", "content"]).filter_by(course_id=course_id, key=key)
    return db.execute(found.where(waiting_uploads.c.created_at > func.now() - WAITING_TIME)).first()


def delete_waiting(db: Connection, course_id: int, key: UUID) -> None:
    db.execute(delete(waiting_uploads).filter_by(course_id=course_id, key=key))


def expire_waiting(db: Connection) -> None:
    db.execute(delete(waiting_uploads).where(waiting_uploads.c.created_at <= func.now() - WAITING_TIME))


def delete_all_waiting(db: Connection, source_id: int) -> None:
    """Delete a source's waiting files, any of which could name someone who is being erased."""
    theirs = select(courses.c.id).filter_by(source_id=source_id)
    db.execute(delete(waiting_uploads).where(waiting_uploads.c.course_id.in_(theirs)))
