"""The preset risk model on OULAD, always fitted without the module that it is tested on."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import degraded_runs as degraded
from benchmarks.fit_risk_preset import fit_preset
from benchmarks.weekly_runs import RUNS, TEST, model_of, run_of
from services.core.errors import NotEnoughDataError
from services.core.runs import Run
from services.risk.choice import best_refinement
from services.risk.examples import Example, examples_from, mean_auc
from services.risk.ranking import RankingModel
from services.risk.scoring import Scorer
from services.risk.training import train
from services.risk.warning_signs import warning_signs

WEEKS = (2, 4, 6, 8, 12, 16)
A_THIRD = (1 / 3,)
SETTINGS: dict[str, Callable[[Run], Run]] = {
    "as published": lambda run: run,
    "no marks": degraded.without_marks,
    "no marks, thinned": lambda run: degraded.thinned(degraded.without_marks(run)),
    "no marks, 14 weeks": lambda run: degraded.shortened(degraded.without_marks(run)),
    "answers alone": degraded.answers_alone,
    "low-stakes work": degraded.with_low_stakes,
}
Rows = Iterator[dict[str, object]]


@cache
def preset_without(module: str) -> RankingModel:
    return fit_preset([other for other in RUNS if other != module])


@cache
def weeks_of(module: str, presentation: str) -> list[Example]:
    run = run_of(module, presentation)
    return examples_from(run, [7 * week / run.length for week in WEEKS])


def rule_auc(example: Example) -> float:
    """Judge the rule that the preset replaced: a student with any warning sign is at risk."""
    return roc_auc_score(example.failed, np.any(list(warning_signs(example.standing).values()), axis=0))


def against_own_models() -> Rows:
    """Test on every run that has an earlier one. The module's own model learns from all its earlier runs."""
    for module, presentations in RUNS.items():
        for place in range(1, len(presentations)):
            own = train([run_of(module, earlier) for earlier in reversed(presentations[:place])])
            others = [model_of(other, "2013J") for other in RUNS if other != module]
            for week, example in zip(WEEKS, weeks_of(module, presentations[place]), strict=True):
                yield {
                    "module": module,
                    "week": week,
                    "preset": mean_auc(preset_without(module), [example]),
                    "own": mean_auc(own, [example]),
                    "one_other_module": np.mean([mean_auc(model, [example]) for model in others]),
                    "rule": rule_auc(example),
                }


def on_poorer_data() -> Rows:
    """Test a third of the way through each module's last run, and on 50 small classes drawn from it."""
    for module, _, presentation in TEST:
        for setting, degrade in SETTINGS.items():
            run = degrade(run_of(module, presentation))
            classes = {setting: [run]}
            if setting in ("as published", "no marks"):
                classes[f"{setting}, 14 students"] = [degraded.sampled(run, 14, seed) for seed in range(50)]
            for name, runs in classes.items():
                examples = [example for each in runs for example in examples_from(each, A_THIRD)]
                yield {"setting": name, **_judge(preset_without(module), examples)}


def _judge(preset: RankingModel, examples: list[Example]) -> dict[str, float]:
    flagged = np.concatenate([Scorer(preset, each.standing).at_risk for each in examples])
    failed = np.concatenate([each.failed for each in examples])
    return {
        "preset": mean_auc(preset, examples),
        "rule": float(np.mean([rule_auc(each) for each in examples])),
        "flagged": flagged.mean(),
        "flagged_who_failed": failed[flagged].mean(),
        "all_who_failed": failed.mean(),
    }


def with_a_small_earlier_run() -> Rows:
    """Learn from some students of a module's 2013J run, and give the change in AUC on the whole of 2014J."""
    for module, earlier, later in TEST:
        preset, examples = preset_without(module), weeks_of(module, later)
        unrefined = mean_auc(preset, examples)
        for students, draws in ((30, 10), (80, 3), (300, 3)):
            for seed in range(draws):
                run = degraded.sampled(run_of(module, earlier), students, seed)
                refined = mean_auc(best_refinement(preset, [run], []).model, examples)
                try:
                    own = mean_auc(train([run]), examples)
                except NotEnoughDataError:
                    own = np.nan
                yield {"students": students, "refined": refined - unrefined, "own_model": own - unrefined}


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(4).to_string()}", flush=True)


def main() -> None:
    rows = pd.DataFrame(against_own_models())
    cells = rows.groupby(["module", "week"]).mean()
    cells = cells.assign(over_own=cells["preset"] - cells["own"], over_rule=cells["preset"] - cells["rule"])
    show("AUC by module and week", cells)
    show("By module", cells.groupby("module").mean())
    show("By week", cells.groupby("week").mean())
    show("A third of the way in", pd.DataFrame(on_poorer_data()).groupby("setting", sort=False).mean())
    changes = pd.DataFrame(with_a_small_earlier_run()).groupby("students")
    show("Change in AUC from one earlier run", changes.agg(["mean", "min", "count"]))


if __name__ == "__main__":
    main()
