"""The whole paper, from OULAD's files to its tables and figures."""

from pathlib import Path
from typing import Any

from services.groups.chart import greedy_steps
from services.groups.problem import Problem
from services.groups.study import experiments, figures, models
from services.groups.study.oulad import paper_table


def rerun(oulad: Path, out: Path, runs: int, report: experiments.Report) -> dict[str, Any]:
    """Returns the results, and leaves the figures and AutoGluon's models in `out`."""
    table, failed = paper_table(oulad)
    out.mkdir(parents=True, exist_ok=True)
    report("Models", 0, 2)
    model, choice = models.choose_model(table, failed, out / "autogluon")
    report("Models", 1, 2)
    cross_validated = models.cross_validated_f2(table, failed)
    report("Models", 2, 2)

    passing = table[failed == 0]
    clusters, clustering = experiments.cluster(table[failed == 1])
    figures.draw_elbow(clustering["inertia"], out / "elbow.png")
    problems = [Problem(model, members, passing, list(table)) for members in clusters]
    plans = []
    for plan in experiments.group_outcomes(model, clusters, passing):
        problem, name = problems[plan.cluster], f"{plan.method}-cluster-{plan.cluster}"
        steps = greedy_steps(problem, problem.plan_of(plan.values or {}), overwrite=plan.method == "paper")
        figures.draw_greedy(steps, f"Cluster {plan.cluster}, {plan.method}", out / f"greedy-{name}.png")
        plans.append(plan)
        report("Group counterfactuals", len(plans), 2 * len(clusters))
    students = experiments.per_student(
        [*plans, *experiments.individual_outcomes(problems, report)], problems, table
    )
    return {
        "students": {"all": len(failed), "pass": len(passing), "fail": int(failed.sum())},
        "model": choice,
        "clustering": clustering,
        "f2": cross_validated,
        "counterfactuals": [{"method": p.method, "cluster": p.cluster, "values": p.values} for p in plans],
        "comparison": experiments.per_cluster(students).to_dict("records"),
        "significance": list(experiments.significance(students)),
        "sweeps": experiments.sweeps(problems, runs, report).to_dict("records"),
    }
