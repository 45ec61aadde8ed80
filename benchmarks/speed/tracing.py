"""`recourse explain`, and training DKT, for the large course: this checkout beside another, in turn.

Each is a whole process, from its files to its result. Training reads the finished run as well.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.ktcf.suite import print_table
from benchmarks.speed.courses import invent
from benchmarks.speed.files import write_tables
from benchmarks.support import ROOT
from services.local.client import write_table

TRAINING = """
import json, sys
from services import tracing
from services.flows.students.answer_logs import read_log
log = read_log(*sys.argv[1:])
options = {"incumbent": tracing.preset_model(), "kind": "dkt", "device": tracing.choose_device()}
print(json.dumps({"model": tracing.train_challenger(log.histories, log.syllabus, **options).metrics}))
"""


def write_commands(folder: Path, seed: int) -> dict[str, list[Any]]:
    runs: dict[str, Any] = {"scale": 10, "seed": seed, "curriculum": "timed"}
    tables = write_tables(invent(12, weeks_ago=7, weeks_sent=2, **runs), folder)
    answers = [
        row
        for key, weeks_ago in ((11, 30), (12, 7))
        for row in invent(key, weeks_ago=weeks_ago, weeks_sent=0, **runs).tables["answers"]
    ]
    questions, links = tables["questions"], tables["links"]
    options = ["--questions", questions, "--links", links, "--json"]
    return {
        "explain": ["-m", "services.cli", "explain", tables["answers"], *options],
        "training": ["-c", TRAINING, write_table(folder / "both.csv", answers), questions, links],
    }


def measure(checkout: Path, arguments: list[Any]) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    began, used = time.perf_counter(), _cpu_seconds()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=checkout, env=environment, capture_output=True, check=True
    )
    figures = {"Seconds": time.perf_counter() - began, "CPU seconds": _cpu_seconds() - used}
    result = json.loads(done.stdout)
    plans = result.get("plans", [])
    return figures | {
        "AUC": result["model"]["auc"],
        "Log loss": result["model"]["log_loss"],
        "Plans": len(plans),
        "Reach their goal": sum(plan["reaches_goal"] for plan in plans),
    }


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="another checkout of Recourse")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    given, runs = parser.parse_args(), defaultdict(list)
    with TemporaryDirectory() as folder:
        for work, arguments in write_commands(Path(folder), given.seed).items():
            for checkout in [*filter(None, (given.against, ROOT))] * given.rounds:
                runs[work, checkout].append(measure(checkout.resolve(), arguments))
    print_table(
        {"Work": work, "Checkout": checkout}
        | {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
        for (work, checkout), rounds in runs.items()
    )


if __name__ == "__main__":
    main()
