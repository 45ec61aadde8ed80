"""Importing a file into a course, for an operator."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from services.core.imports import ImportOrigin
from services.core.uploads import Upload
from services.files.choices import Choices
from services.flows.inbound.file_reading import read_upload
from services.flows.inbound.uploads import AppliedUpload, apply_upload, preview_upload
from services.store import sources
from services.store.database import snapshot


@dataclass(frozen=True)
class ImportedFile:
    read: Upload
    applied: AppliedUpload


def import_file(
    kind: str | None, path: Path, source: str, course: str, *, dry_run: bool = False, **choices: Any
) -> ImportedFile:
    upload = read_upload(kind, path, source, course, Choices(**choices))
    with snapshot() as db:
        source_id = sources.get_source(db, source).id
    if dry_run:
        return ImportedFile(upload, preview_upload(source_id, course, upload))
    applied = apply_upload(
        source_id, course, upload, ImportOrigin(path.name.encode(errors="replace").decode())
    )
    assert applied  # only a page's preview can have been confirmed before
    return ImportedFile(upload, applied)
