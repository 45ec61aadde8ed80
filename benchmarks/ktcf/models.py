"""Test AUC of our models beside pyKT's, on the same students and the same answers."""

import argparse
import sys
import tempfile
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from benchmarks.ktcf import peer
from benchmarks.ktcf.suite import (
    FULL_DATASETS,
    NETWORKS,
    in_processes,
    print_table,
    remembered,
    split,
    trained,
)
from services.core.learning import History, Syllabus
from services.counterfactual.problem import probability
from services.tracing import TracingModel, choose_device, load_pykt, train_model
from services.tracing.evaluation import outcomes, predict_answers, score
from services.tracing.relations import find_neighbours


def as_skills(name: str) -> tuple[dict[str, History], dict[str, History], int]:
    """pyKT takes one numbered concept an answer, so each combination of concepts becomes one."""
    data = split(name)
    combinations = {a.concepts for part in (data.training, data.test) for h in part.values() for a in h}
    numbers = {concepts: (str(number),) for number, concepts in enumerate(sorted(combinations))}
    training, test = (
        {key: [a._replace(question=None, concepts=numbers[a.concepts]) for a in h] for key, h in part.items()}
        for part in (data.training, data.test)
    )
    return training, test, len(numbers)  # type: ignore[return-value]


def as_rows(histories: Mapping[str, History]) -> list[peer.Rows]:
    return [[(int(c), answer.correct) for answer in h for c in answer.concepts] for h in histories.values()]


def scored(histories: Mapping[str, History]) -> np.ndarray:
    """pyKT does not predict the first answer of a window, so nobody is scored on it."""
    return np.concatenate([np.arange(len(history)) % peer.WINDOW > 0 for history in histories.values()])


def logits_of(model: TracingModel, test: Mapping[str, History], syllabus: Syllabus) -> np.ndarray:
    return predict_answers(model, list(test.values()), find_neighbours(syllabus, model.inferred_links))[
        scored(test)
    ]


def labels(test: Mapping[str, History]) -> np.ndarray:
    return outcomes(list(test.values()))[scored(test)]


def ours(name: str, kind: str, *, paper: bool) -> dict[str, Any]:
    data = split(name)
    return score(labels(data.test), logits_of(trained(name, kind, paper=paper), data.test, data.syllabus))


def ours_on_skills(name: str, kind: str) -> dict[str, Any]:
    training, test, _ = as_skills(name)
    syllabus = Syllabus((), (), {})
    model = train_model(training, syllabus, kind=kind, device=choose_device(), paper=True)
    return score(labels(test), logits_of(model, test, syllabus))


def theirs(name: str, kind: str) -> dict[str, Any]:
    training, test, count = as_skills(name)
    with tempfile.TemporaryDirectory() as folder:
        model, checkpoint = peer.train(kind, count, as_rows(training), Path(folder))
        loaded = load_pykt(checkpoint, heads=peer.HEADS).to(choose_device())
    chances = peer.predict_all(model, as_rows(test))
    windows = [h[at : at + peer.WINDOW] for h in test.values() for at in range(0, len(h), peer.WINDOW)]
    ours_from_checkpoint = probability(predict_answers(loaded, windows, {})[scored(test)])
    gap = float(np.abs(ours_from_checkpoint - chances).max())
    return {"auc": float(roc_auc_score(labels(test), chances)), "load_pykt_gap": gap}


def theirs_by_concept(name: str, kind: str) -> dict[str, Any]:
    """pyKT's own protocol for DKT: a row for each concept, and the mean prediction over a question's."""
    data = split(name)
    count = 1 + max(map(int, data.syllabus.concepts))
    with tempfile.TemporaryDirectory() as folder:
        model, _ = peer.train(kind, count, as_rows(data.training), Path(folder))
    chances = []
    for history, rows in zip(data.test.values(), as_rows(data.test), strict=True):
        concepts, responses = torch.tensor(rows, device=choose_device()).T[:, None]
        after = model(concepts, responses)[0].detach().cpu().numpy()
        starts = np.cumsum([0, *(len(answer.concepts) for answer in history)])
        chances += [
            after[at - 1, [*map(int, a.concepts)]].mean() for a, at in zip(history, starts, strict=False)
        ]
    return {"auc": float(roc_auc_score(labels(data.test), np.array(chances)[scored(data.test)]))}


VARIANTS = {
    "paper": partial(ours, paper=True),
    "service": partial(ours, paper=False),
    "skills": ours_on_skills,
    "pykt": theirs,
    "pykt-by-concept": theirs_by_concept,
}


def measure(name: str, variant: str, kind: str) -> dict[str, Any]:
    def timed() -> dict[str, Any]:
        began = time.perf_counter()
        result = VARIANTS[variant](name, kind) | {"seconds": time.perf_counter() - began}
        print(
            f"{name} {variant} {kind}: AUC {result['auc']:.4f} in {result['seconds']:.0f} s", file=sys.stderr
        )
        return result

    return remembered(f"auc.{name}.{variant}.{kind}", timed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=1)
    arguments = parser.parse_args()
    peer.install()
    jobs = [
        (n, v, kind)
        for kind in ("dkvmn", "dkt", "sakt")
        for v in ("pykt", "paper", "service")
        for n in FULL_DATASETS
    ]
    jobs += [("dbe-kt22", "skills", kind) for kind in NETWORKS] + [("dbe-kt22", "pykt-by-concept", "dkt")]
    jobs += [(name, "service", "starter") for name in FULL_DATASETS]
    results = dict(zip(jobs, in_processes(measure, jobs, arguments.processes), strict=True))
    same_inputs = {"dbe-kt22": "skills"}
    print_table(
        [
            {
                "Data": name,
                "Model": kind,
                "pyKT": f"{results[name, 'pykt', kind]['auc']:.4f}",
                "Ours, same inputs": f"{results[name, same_inputs.get(name, 'paper'), kind]['auc']:.4f}",
                "Service": f"{results[name, 'service', kind]['auc']:.4f}",
                "load_pykt, largest gap": f"{results[name, 'pykt', kind]['load_pykt_gap']:.0e}",
            }
            for name in FULL_DATASETS
            for kind in NETWORKS
        ]
    )
    measures = ("auc", "accuracy", "log_loss", "calibration_error")
    print_table(
        [
            {"Data": name, "Service model": kind}
            | {key: results[name, "service", kind][key] for key in measures}
            for name in FULL_DATASETS
            for kind in ("starter", "dkt")
        ]
    )
    by_concept = results["dbe-kt22", "pykt-by-concept", "dkt"]["auc"]
    print(f"pyKT's DKT on DBE-KT22 with a row per concept: {by_concept:.4f}")


if __name__ == "__main__":
    main()
