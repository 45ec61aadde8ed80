"""Chooses what a course learns from: its own runs, the source's other courses, or the preset alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np

from services.core.errors import NotEnoughDataError
from services.core.runs import Run
from services.risk.examples import Example, examples_from, fit_weights, mean_auc
from services.risk.model import RiskModel
from services.risk.ranking import RankingModel, evidence_in
from services.risk.training import train

_MIN_FOR_PERCENTAGES = 50  # earlier students, for a course to learn a model of its own
_PENALTY = 30.0  # a run of 30 students barely moves the weights, and one of 600 does
_LEAST_GAIN = 0.005  # in AUC, for other courses to be learned from
_MOST_LOSS = 0.02  # in AUC, for a model's percentages to be worth having


@dataclass(frozen=True)
class Refinement:
    model: RankingModel
    from_own_runs: bool
    from_other_courses: bool


def refine(model: RankingModel, examples: Sequence[Example]) -> RankingModel:
    """Move a model's weights towards what some examples show, as far as their number allows."""
    weights = dict(model.weights)
    for evidence, prior in model.weights.items():
        if alike := [each for each in examples if evidence_in(each.standing) == evidence]:
            weights[evidence] = fit_weights(alike, prior, _PENALTY)
    return RankingModel(weights)


def best_refinement(preset: RankingModel, own: Sequence[Run], others: Sequence[Sequence[Run]]) -> Refinement:
    """Refine the preset on a course's own runs, and on other courses' if those help.

    `others` holds the runs of each other course.
    """
    own_examples = _examples(own)
    by_course = [examples for runs in others if (examples := _examples(runs))]
    borrowed = [*chain(*by_course)] if _others_help(preset, own_examples, by_course) else []
    return Refinement(refine(preset, own_examples + borrowed), bool(own_examples), bool(borrowed))


def _others_help(preset: RankingModel, own: list[Example], by_course: list[list[Example]]) -> bool:
    """Hold out each course whole in turn, and see whether learning from the rest beats the preset."""
    gains = []
    for held_out in filter(None, [own, *by_course]):
        if rest := [each for course in by_course if course is not held_out for each in course]:
            gains.append(mean_auc(refine(preset, rest), held_out) - mean_auc(preset, held_out))
    return bool(gains) and float(np.mean(gains)) >= _LEAST_GAIN


def has_enough_students(runs: Sequence[Run]) -> bool:
    return sum(run.students["failed"].count() for run in runs) >= _MIN_FOR_PERCENTAGES


def ranks_as_well(model: RiskModel, preset: RankingModel, runs: Sequence[Run]) -> bool:
    """Say whether the model of a course's own `runs` ranks unseen students about as well as the preset.

    The latest run, which comes first, is held out whole if the others are enough to learn from.
    Otherwise the model's own cross-validation stands in.
    """
    if has_enough_students(runs[1:]) and (latest := examples_from(runs[0])):
        with suppress(NotEnoughDataError):
            return mean_auc(train(runs[1:]), latest) >= mean_auc(preset, latest) - _MOST_LOSS
    examples = [each for run in runs for each in examples_from(run, model.quality)]
    if not examples:  # no run has both outcomes, so nothing within a class was learned
        return False
    own = np.mean([model.quality_at(each.standing.progress).auc for each in examples])
    return bool(own >= mean_auc(preset, examples) - _MOST_LOSS)


def _examples(runs: Sequence[Run]) -> list[Example]:
    return [each for run in runs for each in examples_from(run)]
