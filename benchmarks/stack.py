"""A private stack for a benchmark, and loading public answer logs into it."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.datasets import Dataset
from services.core.learning import History
from services.core.records import SourceKind
from services.flows.inbound import imports
from services.flows.people import access
from services.local.client import Sender, write_table
from services.local.stack import Stack, running_stack

SOURCE = "moodle"


@contextmanager
def benchmark_stack() -> Iterator[tuple[Stack, Sender]]:
    with tempfile.TemporaryDirectory() as home, running_stack(Path(home), 0) as stack:
        yield stack, Sender(stack, access.add_source(SOURCE, SourceKind.MOODLE))


def import_rows(kind: str, rows: Sequence[Mapping[str, Any]], course: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        imports.import_file(kind, write_table(Path(folder) / f"{kind}.csv", rows), SOURCE, course)


def add_syllabus(course: str, data: Dataset) -> None:
    """Make the course a run of the data set's curriculum."""
    import_rows("course", [{"start": "2019-07-22", "end": "2019-11-15", "curriculum": "public"}], course)
    import_rows("concepts", [{"concept": key, "name": name} for key, name in data.names.items()], course)
    import_rows("links", [{"from": a, "to": b, "kind": kind} for a, b, kind in data.syllabus.links], course)
    pairs = [
        {"question": q, "concept": c} for q, concepts in data.syllabus.questions.items() for c in concepts
    ]
    import_rows("questions", pairs, course)


def import_answers(course: str, histories: Mapping[str, History]) -> None:
    rows = [
        {
            "student": student,
            "question": a.question,
            "correct": a.correct,
            "time": datetime.fromtimestamp(a.time, UTC),
        }
        for student, history in histories.items()
        for a in history
    ]
    import_rows("answers", rows, course)
