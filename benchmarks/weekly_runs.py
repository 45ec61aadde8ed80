"""OULAD's runs in pairs, one to learn from and one to review, with the service's own models and reviews."""

import argparse
from functools import cache

from benchmarks.oulad import load_run
from benchmarks.support import data_dir
from services.core.records import GroupMethod
from services.core.runs import Run
from services.core.weekly import Findings
from services.groups.concepts import WeakConcepts
from services.groups.review import ModelReview
from services.risk.model import RiskModel
from services.risk.preset import load_preset
from services.risk.scoring import Model
from services.risk.training import train

Pair = tuple[str, str, str]  # a module, its earlier run and its later one

RUNS = {
    "AAA": ("2013J", "2014J"),
    "BBB": ("2013B", "2013J", "2014B", "2014J"),
    "DDD": ("2013B", "2013J", "2014B", "2014J"),
    "EEE": ("2013J", "2014B", "2014J"),
}
NO_RUN = ""  # in place of an earlier run, so that the preset reviews
WEEKS = (4, 8, 12, 16)
TEST: list[Pair] = [(module, "2013J", "2014J") for module in ("AAA", "BBB", "DDD", "EEE")]
VALIDATION: list[Pair] = [
    ("BBB", "2013B", "2013J"),
    ("BBB", "2013J", "2014B"),
    ("DDD", "2013B", "2013J"),
    ("DDD", "2013J", "2014B"),
    ("EEE", "2013J", "2014B"),
]
CONSECUTIVE = sorted([*VALIDATION, *((module, "2014B", "2014J") for module in ("BBB", "DDD", "EEE"))])


def chosen_pairs(description: str | None) -> list[Pair]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--validation", action="store_true", help="Use the runs that defaults are chosen on.")
    return VALIDATION if parser.parse_args().validation else TEST


@cache
def run_of(module: str, presentation: str) -> Run:
    return load_run(data_dir() / "oulad", module, presentation)


@cache
def model_of(module: str, presentation: str) -> RiskModel:
    return train([run_of(module, presentation)])


def scoring_model(pair: Pair) -> Model:
    return load_preset() if pair[1] == NO_RUN else model_of(pair[0], pair[1])


def review_of(pair: Pair, day: int, method: GroupMethod = "search") -> Findings:
    module, earlier, later = pair
    model, before = scoring_model(pair), [] if earlier == NO_RUN else [run_of(module, earlier)]
    return ModelReview(
        run_of(module, later), day, model, before, weak=WeakConcepts(), method=method
    ).findings()
