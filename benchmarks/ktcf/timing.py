"""Time per case of `search` beside KTCF-rn as released, and per student of the service's three stages."""

import argparse
import time
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.ktcf.moments import moments
from benchmarks.ktcf.solvers import cases_of
from benchmarks.ktcf.suite import FULL_DATASETS, NETWORKS, experiment, print_table, split, trained
from services.core.advice import MAX_OPEN_PLANS
from services.counterfactual import METHODS, Planner
from services.counterfactual.problem import Case
from services.counterfactual.solvers import solve

# Adam takes seconds a case, so it is timed on this many, spread evenly over the lengths of history.
SAMPLES = {"dkt": 12, "dkvmn": 5, "sakt": 20}


def solver_row(name: str, kind: str) -> dict[str, Any]:
    trial, cases = experiment(name, kind), cases_of(name, kind, False)[0]
    by_length = sorted(cases, key=lambda case: len(case.history))
    count = SAMPLES[kind]
    sample = [by_length[int((number + 0.5) * len(cases) / count)] for number in range(count)]

    def milliseconds(method: str, batches: list[list[Case]], size: int | None = None) -> np.ndarray:
        times = []
        for batch in batches:
            began = time.perf_counter()
            solve(trial.model, batch, trial.graph, trial.neighbours, METHODS[method], size)
            times.append((time.perf_counter() - began) * 1000 / len(batch))
        return np.array(times)

    milliseconds("search", [cases[:4]])
    milliseconds("ktcf", [[Case(cases[0].history[-3:], cases[0].target)]])
    singly, batched = milliseconds("search", [[case] for case in cases]), milliseconds("search", [cases])[0]
    adam = milliseconds("ktcf", [[case] for case in sample]).mean()
    if trial.model.device.type == "cuda":
        adam_batched = milliseconds("ktcf", [cases], len(cases))[0]
    else:  # each batch has histories of like length, as it would in a run of all the cases
        neighbours = [by_length[at : at + 8] for at in (len(cases) // 4 - 4, len(cases) * 3 // 4 - 4)]
        adam_batched = adam if kind == "dkvmn" else milliseconds("ktcf", neighbours).mean()
    return {
        "Data": name,
        "Model": kind,
        "search, singly (median)": f"{singly.mean():.1f} ({np.median(singly):.1f})",
        "search, batched": f"{batched:.1f}",
        "KTCF-rn, singly": f"{adam:.0f}",
        "KTCF-rn, batched": f"{adam_batched:.0f}" if adam_batched != adam else "-",
        "Singly": f"{adam / singly.mean():.0f}x",
        "Batched, to singly": f"{adam / batched:.0f}x",
        "Both batched": f"{adam_batched / batched:.0f}x" if adam_batched != adam else "-",
    }


def planner_row(name: str, size: int) -> dict[str, Any]:
    planner = Planner(trained(name, "dkt", paper=False), split(name).syllabus)
    histories = [moment.past for moment in moments(name)]
    histories = [
        h
        for h, trace in zip(histories, planner.trace(histories), strict=True)
        if len(trace.needs) >= MAX_OPEN_PLANS
    ]
    seconds = np.zeros(3)
    for start in range(0, len(histories), size):
        batch, clock = histories[start : start + size], [time.perf_counter()]
        needs = [trace.needs[:MAX_OPEN_PLANS] for trace in planner.trace(batch)]
        clock.append(time.perf_counter())
        found = planner.explain(batch, needs)
        clock.append(time.perf_counter())
        planner.plan(batch, found)
        seconds += np.diff([*clock, time.perf_counter()])
    stages = zip(("trace", "explain", "plan", "All"), [*seconds, seconds.sum()], strict=True)
    return {"Data": name, "Students a batch": size} | {
        s: f"{t * 1000 / len(histories):.1f}" for s, t in stages
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=FULL_DATASETS, default=FULL_DATASETS)
    parser.add_argument("--models", nargs="+", choices=NETWORKS, default=NETWORKS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        print_table(planner_row(name, size) for name in arguments.data for size in (1, 128))
        print_table(solver_row(name, kind) for kind in arguments.models for name in arguments.data)


if __name__ == "__main__":
    main()
