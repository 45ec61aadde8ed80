"""`search` against the paper's group method, on the paper's table, model and clusters."""

from benchmarks.support import ROOT, data_dir
from services.groups.problem import Problem
from services.groups.study import experiments, models
from services.groups.study.oulad import paper_table


def main() -> None:
    table, failed = paper_table(data_dir() / "oulad")
    model, choice = models.choose_model(table, failed, ROOT / ".cache" / "group-study" / "autogluon")
    clusters, _ = experiments.cluster(table[failed == 1])
    passing = table[failed == 0]
    outcomes = list(experiments.group_outcomes(model, clusters, passing))
    problems = [Problem(model, members, passing, list(table)) for members in clusters]
    results = experiments.per_cluster(experiments.per_student(outcomes, problems, table))
    print(choice["chosen"], *(f"{o.method} {o.cluster}: {o.values}" for o in outcomes), sep="\n")
    print(results.round(4).to_string(index=False))
    means = results[results["cluster"] == "mean"].set_index("method")
    print(f"Cost: {means['cost']['search'] / means['cost']['paper']:.2f} of the paper method's")
    print(f"Time: {means['seconds']['paper'] / means['seconds']['search']:.0f} times less")


if __name__ == "__main__":
    main()
