"""The whole paper, from OULAD's files to its tables and figures."""

from functools import partial
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from services.core.progress import Progress
from services.groups.chart import greedy_steps
from services.groups.problem import GroupProblem
from services.papers.groups import experiments, figures, models
from services.papers.groups.oulad import paper_table
from services.papers.groups.steps import Steps


class Study:
    """Reruns the paper. Its figures go in `out`, with the models and steps that a second run reuses."""

    def __init__(self, oulad: Path, out: Path, report: Progress) -> None:
        self._out = out
        self._table, self._failed = paper_table(oulad)
        work = out / f"work-{joblib.hash([self._table.to_numpy().tolist(), self._failed.tolist()])[:8]}"
        work.mkdir(parents=True, exist_ok=True)
        self._steps = Steps(work, report)
        report("Choosing a model", 0, 1)
        model, self.choice = models.choose_model(self._table, self._failed, work / "autogluon")
        report("Choosing a model", 1, 1)
        clusters, self._clustering = experiments.cluster(self._table[self._failed == 1])
        passing = self._table[self._failed == 0]
        self._problems = [GroupProblem(model, members, passing, list(passing)) for members in clusters]

    def group_methods(self) -> pd.DataFrame:
        plans = experiments.group_outcomes(self._problems, self._steps)
        return experiments.per_cluster(experiments.per_student(plans, self._problems, self._table))

    def results(self, runs: int) -> dict[str, Any]:
        table, failed, problems, steps = self._table, self._failed, self._problems, self._steps
        plans = experiments.group_outcomes(problems, steps)
        self._draw(plans)
        outcomes = [*plans, *experiments.individual_outcomes(problems, steps)]
        students = experiments.per_student(outcomes, problems, table)
        return {
            "students": {"all": len(failed), "pass": int((failed == 0).sum()), "fail": int(failed.sum())},
            "model": self.choice,
            "clustering": self._clustering,
            "counterfactuals": [
                {"method": p.method, "cluster": p.cluster, "values": p.values} for p in plans
            ],
            "comparison": experiments.per_cluster(students).to_dict("records"),
            "significance": list(experiments.significance(students)),
            "sweeps": experiments.sweeps(problems, runs, steps).to_dict("records"),
            "f2": steps.run("Cross-validation", [partial(models.cross_validated_f2, table, failed)])[0],
        }

    def _draw(self, plans: list[experiments.MethodResult]) -> None:
        figures.draw_elbow(self._clustering["inertia"], self._out / "elbow.png")
        for plan in plans:
            problem = self._problems[plan.cluster]
            steps = greedy_steps(
                problem, problem.plan_of(plan.values or {}), overwrite=plan.method == "paper"
            )
            path = self._out / f"greedy-{plan.method}-cluster-{plan.cluster}.png"
            figures.draw_greedy(steps, f"Cluster {plan.cluster}, {plan.method}", path)
