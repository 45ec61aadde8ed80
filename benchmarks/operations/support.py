"""A trained DKT model, students' answers as Moodle would send them, and a receiver of webhooks."""

import json
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.datasets import Dataset
from benchmarks.stack import SOURCE
from benchmarks.support import CACHE
from services.core.learning import Answer
from services.flows import course_settings
from services.flows.students import model_versions
from services.flows.transaction import transaction
from services.local import moodle
from services.store.students import models
from services.tracing import dump_model, preset_model, train_challenger


def dkt_weights(data: Dataset) -> bytes:
    """Trained once, and then read from the cache."""
    if not (path := CACHE / "operations" / "dkt.safetensors").exists():
        options: dict[str, Any] = {"incumbent": preset_model(), "kind": "dkt", "device": torch.device("cpu")}
        weights = dump_model(train_challenger(data.histories, data.syllabus, **options).model)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(weights)
    return path.read_bytes()


def pin_model(course: str, weights: bytes) -> None:
    curriculum_id = course_settings.get_course(SOURCE, course).curriculum_id
    with transaction() as db:
        version = models.add_model(db, curriculum_id, "dkt", weights, {})
        model_versions.switch(db, curriculum_id, version, pinned=True)


def quiz(course: str, student: object, answers: Iterable[Answer], attempt: int) -> list[moodle.Statement]:
    now = datetime.now(UTC)
    return [moodle.answered(course, student, a.question, a.correct, now, attempt=attempt) for a in answers]


def log_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines() if line.startswith("{")]


def spread(seconds: Iterable[float]) -> dict[str, float]:
    values = list(seconds)
    return {"n": len(values), "median_s": round(float(np.median(values)), 3), "max_s": round(max(values), 3)}


@contextmanager
def webhook_receiver() -> Iterator[tuple[str, Counter[str]]]:
    arrived: Counter[str] = Counter()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            arrived[self.headers["webhook-id"]] += 1
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", arrived
        server.shutdown()
