"""Whether DKT's hand-written LSTM passes earn their place, beside `nn.LSTM` and autograd.

Each plans for the same students of DBE-KT22 with the service's DKT, on one thread. Single precision is the
library's fastest, though it would make a plan depend on its batch.
"""

import argparse
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain
from statistics import fmean
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.ktcf.suite import print_table, split, trained
from services.core.advice import MAX_OPEN_PLANS
from services.core.learning import History
from services.counterfactual import Planner
from services.tracing import TracingModel
from services.tracing.dkt import DKTReader
from services.tracing.reader import Reader

# `Reader` does everything through `predict`, which is `nn.LSTM`.
FORWARD = [patch.object(DKTReader, name, getattr(Reader, name)) for name in ("exact", "extended")]
BACKWARD = patch.object(DKTReader, "gains", Reader.gains)
SINGLE = patch.object(TracingModel, "in_double_precision", lambda model: model)
VARIANTS: dict[str, list[Any]] = {
    "Hand-written": [],
    "Autograd for the gains": [BACKWARD],
    "The library for both": [*FORWARD, BACKWARD],
    "The same in single precision": [*FORWARD, BACKWARD, SINGLE],
}


def measure(variant: str, histories: Sequence[History], size: int) -> dict[str, Any]:
    with ExitStack() as patches:
        for each in VARIANTS[variant]:
            patches.enter_context(each)
        planner = Planner(trained("dbe-kt22", "dkt", paper=False).cpu(), split("dbe-kt22").syllabus)
        found, began = [], time.process_time()
        for start in range(0, len(histories), size):
            batch = histories[start : start + size]
            needs = [trace.needs[:MAX_OPEN_PLANS] for trace in planner.trace(batch)]
            planner.plan(batch, explained := planner.explain(batch, needs))
            found += chain(*explained)
    return {
        "Passes": variant,
        "Students a batch": size,
        "CPU ms a student": f"{(time.process_time() - began) * 1000 / len(histories):.1f}",
        "Validity": fmean(each.valid for each in found),
        "Flips": fmean(len(each.flips) for each in found if each.valid),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=64)
    torch.set_num_threads(1)
    histories = list(split("dbe-kt22").test.values())[: parser.parse_args().students]
    print_table(measure(variant, histories, size) for size in (1, 32) for variant in VARIANTS)


if __name__ == "__main__":
    main()
