"""Training a model, and judging it against the one in use."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from services.core.errors import InputError, NotEnoughDataError
from services.core.learning import History, Syllabus
from services.core.progress import Progress, silently
from services.tracing.devices import choose_device
from services.tracing.evaluation import auc_interval, outcomes, predict_answers, score
from services.tracing.items import Vocabulary, typical
from services.tracing.model import KINDS, TracingModel
from services.tracing.network import Shape
from services.tracing.network_fit import Schedule, fit_network
from services.tracing.relations import find_neighbours, infer_links
from services.tracing.starter_fit import fit_starter

HELD_OUT_SHARE = 0.2
VALIDATION_SHARE = 0.1
MIN_ANSWERS = 20  # on each side of the split
# With less than this, a network is not worth trying unless it is asked for.
NETWORK_STUDENTS = 200
NETWORK_ANSWERS = 20_000

SERVICE_RECIPES = {
    "dkt": (Shape(128, window=100), Schedule(8e-3, 0.1, epochs=40, patience=3, members=4)),
    "dkvmn": (Shape(32, window=100, slots=16), Schedule(5e-3, 0.1, epochs=40, patience=3)),
    "sakt": (Shape(64, window=100, heads=4), Schedule(2e-3, 0.1, epochs=40, patience=3)),
}
PAPER_RECIPES = {
    "dkt": (Shape(200), Schedule(2e-3, 0.1)),
    "dkvmn": (Shape(200), Schedule(4e-3, 0.05, batch_size=64, epochs=40, patience=3)),
    "sakt": (Shape(256), Schedule(1e-3, 0.1)),
}


@dataclass(frozen=True)
class Challenger:
    model: TracingModel
    metrics: dict[str, Any]
    incumbent_metrics: dict[str, Any]
    better: bool  # it has the lower log loss on the held-out students


def train_challenger(
    histories: Mapping[str, History],
    syllabus: Syllabus,
    *,
    incumbent: TracingModel,
    kind: str | None = None,
    device: torch.device,
    progress: Progress = silently,
) -> Challenger:
    """Train on most students, and compare with `incumbent` on the rest, whom no model is trained on.

    A key is a student, or a student and a course joined by the unit separator.
    """
    training, held_out = split_students(histories)
    for side, name in ((training, "train on"), (held_out, "hold out")):
        if (count := sum(map(len, side.values()))) < MIN_ANSWERS:
            raise NotEnoughDataError(
                f"Training needs {MIN_ANSWERS} answers from the students to {name}, and there are {count}. "
                "About one student in five is held out."
            )
    model = train_model(training, syllabus, kind=kind, device=device, progress=progress)
    metrics, incumbent_metrics = (evaluate(rival, held_out, syllabus) for rival in (model, incumbent))
    metrics["training_students"] = len({_student(key) for key in training})
    metrics["training_answers"] = sum(map(len, training.values()))
    better = metrics["log_loss"] < incumbent_metrics["log_loss"] - 1e-6
    return Challenger(model, metrics, incumbent_metrics, better)


def train_model(
    histories: Mapping[str, History],
    syllabus: Syllabus,
    *,
    kind: str | None = None,
    device: torch.device | None = None,
    progress: Progress = silently,
    paper: bool = False,
    seed: int = 0,
) -> TracingModel:
    """Train a tracing model on all of `histories`.

    With no `kind`, it is the one that suits the amount of data. With `paper`, it is the network alone, at
    the paper's size.
    """
    if kind not in (None, *KINDS):
        raise InputError(f"There is no model kind {kind!r}. Choose from {', '.join(KINDS)}.")
    device = device or choose_device()
    keys = sorted((key for key in histories if histories[key]), key=lambda key: (_hash_fraction(key), key))
    ordered = [histories[key] for key in keys]
    students = list(dict.fromkeys(map(_student, keys)))
    if len(students) < (1 if kind in (None, "starter") else 2):
        raise NotEnoughDataError(f"Too few students have answers to train on: {len(students)}.")
    enough_for_network = len(students) >= NETWORK_STUDENTS and sum(map(len, ordered)) >= NETWORK_ANSWERS
    kind = kind or ("dkt" if enough_for_network or paper else "starter")
    shape, schedule = (PAPER_RECIPES if paper else SERVICE_RECIPES).get(kind, (None, None))
    with_starter = kind == "starter" or not paper
    inferred = [] if syllabus.links else infer_links(ordered)
    neighbours = find_neighbours(syllabus, inferred)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        vocabulary = _vocabulary(ordered, with_questions=with_starter)
        model = TracingModel(kind, vocabulary, shape, with_starter=with_starter, inferred_links=inferred).to(
            device
        )
        if model.starter:
            progress("starter", 0, 1)
            fit_starter(model.starter, ordered, neighbours)
            progress("starter", 1, 1)
        if model.network and schedule:
            validating = set(students[: max(1, round(len(students) * VALIDATION_SHARE))])
            cut = sum(_student(key) in validating for key in keys)
            fit_network(model, model.network, ordered[cut:], ordered[:cut], neighbours, schedule, progress)
    return model


def evaluate(model: TracingModel, histories: Mapping[str, History], syllabus: Syllabus) -> dict[str, Any]:
    """Score a model's predictions of these students' answers."""
    ordered = [histories[key] for key in sorted(histories)]
    logits = predict_answers(model, ordered, find_neighbours(syllabus, model.inferred_links))
    names, students = np.unique([*map(_student, sorted(histories))], return_inverse=True)
    interval = auc_interval(outcomes(ordered), logits, students.repeat([*map(len, ordered)]))
    return score(outcomes(ordered), logits) | {"students": len(names), "auc_interval": interval}


def cross_validate(
    histories: Mapping[str, History], syllabus: Syllabus, folds: int, **training: Any
) -> list[dict[str, Any]]:
    """Train and score a model for each fold of students. Further arguments go to `train_model`."""
    students = sorted({_student(key) for key in histories if histories[key]}, key=_hash_fraction)
    if not 2 <= folds <= len(students):
        raise InputError(f"Folds must be from 2 to the number of students, {len(students)}, not {folds}.")
    results = []
    for fold in range(folds):
        tested = set(students[fold::folds])
        rest = {key: history for key, history in histories.items() if _student(key) not in tested}
        model = train_model(rest, syllabus, **training)
        results.append(evaluate(model, {key: histories[key] for key in histories.keys() - rest}, syllabus))
    return results


def split_students(histories: Mapping[str, History]) -> tuple[dict[str, History], dict[str, History]]:
    """Split students into those to train on and those held out. Others' joining moves nobody."""
    held_out = {key: history for key, history in histories.items() if _hash_fraction(key) < HELD_OUT_SHARE}
    return {key: history for key, history in histories.items() if key not in held_out}, held_out


def _student(key: str) -> str:
    return key.partition("\x1f")[0]


def _hash_fraction(key: str) -> float:
    """Hash the key's student to a number in [0, 1)."""
    return int.from_bytes(hashlib.sha256(_student(key).encode()).digest()[:6]) / 2**48


def _vocabulary(histories: Sequence[History], *, with_questions: bool) -> Vocabulary:
    items = {answer[:2] for history in histories for answer in history}
    concepts = sorted({concept for _, concepts in items for concept in concepts})
    questions = {question for question, _ in (*items, *map(typical, concepts)) if question is not None}
    return Vocabulary(tuple(concepts), tuple(sorted(questions)) if with_questions else ())
