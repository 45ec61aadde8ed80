"""The paper's Figure 3, on ASSISTments 2017 with DKT, and with `search` as a reference line."""

from matplotlib.figure import Figure

from benchmarks.ktcf.solvers import RUNS, ablations, mean, outcomes
from benchmarks.support import ROOT
from services.counterfactual import METHODS

PLOT = ROOT / "docs" / "ktcf-ablation.png"
PANELS = ("noise", "temperature", "concept weight")
MEASURES = {"validity": "validity", "sparsity": "changed answers", "actionability": "unactionable changes"}


def main() -> None:
    results = {setting: outcomes(*RUNS[0], solver) for setting, solver in ablations().items()}
    reference = outcomes(*RUNS[0], METHODS["search"])
    figure = Figure(figsize=(10, 7), layout="constrained")
    for panel, column in zip(
        PANELS, figure.subplots(len(MEASURES), len(PANELS), sharey="row").T, strict=True
    ):
        for (measure, label), axes in zip(MEASURES.items(), column, strict=True):
            for line in dict.fromkeys(line for where, line, _ in results if where == panel):
                points = {
                    at[2]: mean(found, measure) for at, found in results.items() if at[:2] == (panel, line)
                }
                axes.semilogx(points.keys(), points.values(), marker="o", label=line)
            axes.axhline(mean(reference, measure), color="black", linestyle="--", label="search")
            axes.set(xlabel=panel, ylabel=label)
            axes.label_outer()
        column[-1].legend()
    figure.savefig(PLOT, dpi=80)
    print(PLOT)


if __name__ == "__main__":
    main()
