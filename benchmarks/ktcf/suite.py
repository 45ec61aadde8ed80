"""The data sets with their splits, and the models and results cached from them."""

import argparse
import json
import multiprocessing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from benchmarks import datasets
from benchmarks.support import ROOT, data_dir
from services.core.learning import History, Syllabus
from services.papers.ktcf import Experiment
from services.tracing import TracingModel, choose_device, dump_model, load_model, split_students, train_model

CACHE = ROOT / ".cache" / "ktcf"
LOADERS = {
    "assist2017": datasets.load_assist2017,
    "assist2009": datasets.load_assist2009,
    "dbe-kt22": datasets.load_dbe_kt22,
    "xes3g5m": datasets.load_xes3g5m_sample,
}
FULL_DATASETS = ("assist2017", "assist2009", "dbe-kt22")
NETWORKS = ("dkt", "dkvmn", "sakt")
VALIDATION = "-validation"  # after a name: a quarter of its training students stand in for the test students


@dataclass(frozen=True)
class Split:
    training: dict[str, History]
    test: dict[str, History]
    syllabus: Syllabus


@cache
def split(name: str) -> Split:
    """The published split where there is one, and otherwise the service's own."""
    if name.endswith(VALIDATION):
        whole = split(name.removesuffix(VALIDATION))
        checked = {key: whole.training[key] for key in sorted(whole.training)[::4]}
        rest = {key: history for key, history in whole.training.items() if key not in checked}
        return Split(rest, checked, whole.syllabus)
    data = LOADERS[name](data_dir())
    if not data.test_students:
        return Split(*split_students(data.histories), data.syllabus)
    training = {key: history for key, history in data.histories.items() if key not in data.test_students}
    return Split(training, {key: data.histories[key] for key in sorted(data.test_students)}, data.syllabus)


def chosen_datasets() -> list[str]:
    parser = argparse.ArgumentParser()
    parser.add_argument("--validation", action="store_true", help="leave the test students unseen")
    return [name + VALIDATION * parser.parse_args().validation for name in FULL_DATASETS]


def trained(name: str, kind: str, *, paper: bool, seed: int = 0) -> TracingModel:
    path = CACHE / f"{name}.{'paper' if paper else 'service'}.{kind}{seed or ''}.safetensors"
    if not path.exists():
        data = split(name)
        model = train_model(
            data.training, data.syllabus, kind=kind, device=choose_device(), paper=paper, seed=seed
        )
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dump_model(model))
    return load_model(path.read_bytes(), choose_device())


@cache
def experiment(name: str, kind: str) -> Experiment:
    # On the 19 training students of the XES3G5M sample, a network alone learns to ignore the history.
    return Experiment(trained(name, kind, paper=name in FULL_DATASETS), split(name).syllabus)


def remembered(key: str, compute: Callable[[], Any]) -> Any:
    """Slow results are kept, so that parts can run on different machines. Delete CACHE to redo them."""
    path = CACHE / f"{key}.json"
    if not path.exists():
        result = compute()
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return json.loads(path.read_text())


def in_processes(work: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], processes: int) -> list[Any]:
    if processes == 1:
        return [work(*job) for job in jobs]
    with multiprocessing.get_context("spawn").Pool(processes) as pool:
        return pool.starmap(work, jobs, chunksize=1)


def print_table(rows: Iterable[dict[str, Any]]) -> None:
    """As Markdown, each row as soon as it is ready."""
    for number, row in enumerate(rows):
        for line in [row.values()] if number else [row.keys(), ["---"] * len(row), row.values()]:
            cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line)
            print(f"| {' | '.join(cells)} |", flush=True)
    print()
