"""The paper's elbow plot and greedy chart."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from services.core.weekly import ChartStep


def draw_elbow(inertia: Mapping[int, float], path: Path) -> None:
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.plot(list(inertia), list(inertia.values()), marker="o")
    axes.set(xlabel="Clusters", ylabel="Sum of squares within clusters", xticks=list(inertia))
    figure.savefig(path)


def draw_greedy(steps: Sequence[ChartStep], title: str, path: Path) -> None:
    labels = [f"{s.lever}: {s.before:g} to {s.after:g}" if s.lever else "As they are" for s in steps]
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot([step.risk for step in steps], labels, marker="o")
    axes.axvline(0.5, color="grey", linestyle="--")
    axes.invert_yaxis()
    axes.set(title=title, xlabel="Mean risk of failing", xlim=(0, 1))
    figure.savefig(path)
