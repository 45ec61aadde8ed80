"""Importing a file into a course."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from services.files.choices import Choices
from services.flows.inbound.file_reading import read_upload
from services.flows.inbound.uploads import MarkChanges, apply_upload
from services.store import sources
from services.store.database import snapshot


@dataclass(frozen=True)
class ImportSummary:
    kind: str
    rows: int
    skipped_rows: int
    ignored_columns: list[str]
    marks: MarkChanges | None


def import_file(kind: str, path: Path, source: str, course: str, **options: Any) -> ImportSummary:
    upload = read_upload(kind, path, source, course, Choices(**options))
    with snapshot() as db:
        source_id = sources.get_source(db, source).id
    marks = apply_upload(source_id, course, upload)
    return ImportSummary(kind, upload.rows, upload.skipped_rows, list(upload.ignored_columns), marks)
