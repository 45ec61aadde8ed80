"""Commands for the weekly job and its risk model."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from services.cli.shared import CourseOption, JsonOption, SourceOption, progress_bars, show
from services.core.fairness import FAIRNESS_MEASURES

app = typer.Typer()

AsOfOption = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Use only what was known when this day began."),
]


@app.command()
def refresh(
    source: SourceOption, course: CourseOption, as_of: AsOfOption = None, as_json: JsonOption = False
) -> None:
    """Do the weekly job now: score risk, group the students at risk, and plan for each group."""
    from services.flows import course_settings

    found = course_settings.get_course(source, course)  # fail before the methods load
    from services.flows.cohorts import weekly_review

    with progress_bars() as report:
        result = weekly_review.refresh(found, as_of.date() if as_of else None, report)
    show(result, as_json)


def train_risk(
    source: SourceOption, course: CourseOption, as_of: AsOfOption = None, as_json: JsonOption = False
) -> None:
    """Train the course's risk model on finished runs. The weekly job does this by itself when needed."""
    from services.flows import course_settings

    found = course_settings.get_course(source, course)
    from services.flows.cohorts import risk_training

    with progress_bars() as report:
        result = risk_training.train(found, as_of.date() if as_of else None, report)
    show(result, as_json)


@app.command()
def fairness(
    attributes: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, help="CSV or xlsx: `student`, and a column for each attribute."
        ),
    ],
    source: SourceOption,
    courses: Annotated[
        list[str],
        typer.Option("--course", metavar="ID", help="A finished course. Repeat it to pool several."),
    ],
    as_json: JsonOption = False,
) -> None:
    """Compare risks and weekly plans between kinds of student. The attributes are not stored."""
    from services.flows import course_settings

    found = [course_settings.get_course(source, course) for course in courses]
    from services.flows.cohorts.fairness import report

    with progress_bars() as progress:
        result = report(found, attributes, progress)
    if as_json:
        show(result, as_json)
        return
    print(f"{result.students:,} students in {result.reviews} reviews, with 95% intervals.")
    print(*result.notes, sep="\n")
    for measure, meaning in FAIRNESS_MEASURES.items():
        print(f"\n{meaning}")
        withheld = dict.fromkeys(("value", "low", "high", "students"))
        rows = (
            {"attribute": row["attribute"], "group": row["group"], **(row[measure] or withheld)}
            for row in map(asdict, result.groups)
        )
        show(list(rows), as_json)


@app.command()
def group_paper(
    oulad: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="OULAD, as CSV or Parquet.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="For results, figures and models.")] = Path(
        "group-paper"
    ),
    runs: Annotated[int, typer.Option(min=1, help="Repeats of each setting in the sweeps.")] = 30,
    as_json: JsonOption = False,
) -> None:
    """Rerun the group-counterfactual paper's experiments. It needs no service, and resumes if stopped."""
    from services.papers.groups.pipeline import Study

    with progress_bars() as report:
        results = Study(oulad, out, report).results(runs)
    (out / "results.json").write_text(json.dumps(results, indent=2))
    if as_json:
        show(results, as_json)
        return
    show(
        {**results["students"], "model": results["model"]["chosen"], "results": out / "results.json"}, as_json
    )
    for table in ("f2", "counterfactuals", "comparison", "significance", "sweeps"):
        print(f"\n{table.capitalize()}")
        show(results[table], as_json)
