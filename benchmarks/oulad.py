"""OULAD runs as Recourse's import files: `python -m benchmarks.oulad DDD 2013J FOLDER`."""

import argparse
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from services.core.runs import CalendarEntry, Run
from services.core.weekly import NamedWork
from services.papers.groups.oulad import RUN, read_clicks, read_submissions, read_table

RESULTS = {"Pass": "pass", "Distinction": "pass", "Fail": "fail", "Withdrawn": "withdrawn"}


def start_date(presentation: str) -> date:
    """OULAD gives only the month: B is February and J is October."""
    return date(int(presentation[:4]), {"B": 2, "J": 10}[presentation[4]], 1)


def read_run(folder: Path, module: str, presentation: str) -> tuple[int, dict[str, pd.DataFrame]]:
    """The run's length, and its roster, activity, scores and assessments with days in place of dates."""

    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["code_presentation"] == presentation].rename(columns={"id_student": "student"})

    course = own(read_table(folder, "courses", [*RUN, "module_presentation_length"], module))
    roster = own(read_table(folder, "studentInfo", [*RUN, "id_student", "final_result"], module)).merge(
        own(read_table(folder, "studentRegistration", [*RUN, "id_student", "date_unregistration"], module))
    )
    roster = roster.assign(left=roster["date_unregistration"], result=roster["final_result"].map(RESULTS))
    activity = own(read_clicks(folder, module)).rename(
        columns={"activity_type": "type", "date": "time", "sum_click": "count"}
    )
    scores = own(read_submissions(folder, module)).rename(
        columns={"id_assessment": "assessment", "date_submitted": "time", "date": "due"}
    )
    scores = scores.dropna(subset="score").assign(max=100)
    work = own(read_table(folder, "assessments", [*RUN, "id_assessment", "assessment_type", "date"], module))
    work = work.rename(columns={"id_assessment": "assessment", "date": "due"}).sort_values("due")
    # OULAD has no titles. The Open University numbers each type of assessment.
    kind = work["assessment_type"].astype(str)
    work["name"] = kind + " " + (work.groupby(kind).cumcount() + 1).astype(str)
    return int(course["module_presentation_length"].iloc[0]), {
        "roster": roster[["student", "left", "result"]],
        "activity": activity[["student", "type", "time", "count"]].astype({"count": int}),
        "scores": scores[["student", "assessment", "score", "max", "time", "due"]],
        "assessments": work[["assessment", "name", "due"]],
    }


def write_run(folder: Path, module: str, presentation: str, out: Path) -> dict[str, Path]:
    """Writes a file for each kind of `recourse import`, and returns them in the order to import them."""
    length, tables = read_run(folder, module, presentation)
    start = start_date(presentation)
    course = {
        "start": start,
        "end": start + timedelta(length),
        "name": f"{module} {presentation}",
        "curriculum": module,
    }
    noon = pd.Timestamp(start) + pd.Timedelta(hours=12)
    out.mkdir(parents=True, exist_ok=True)
    paths = {}
    for kind, table in {"course": pd.DataFrame([course]), **tables}.items():
        for column in {"left", "time", "due"} & set(table):
            moments = {
                day: f"{noon + pd.Timedelta(days=day):%FT%TZ}" for day in table[column].dropna().unique()
            }
            table = table.assign(**{column: table[column].map(moments)})
        paths[kind] = out / f"{module}-{presentation}-{kind}.csv"
        table.to_csv(paths[kind], index=False)
    return paths


def load_run(folder: Path, module: str, presentation: str) -> Run:
    """The run as the weekly methods take it, with no database in between."""
    length, tables = read_run(folder, module, presentation)
    roster = tables["roster"].set_index("student")
    activity, scores = (
        table.assign(student=roster.index.get_indexer(table["student"]), day=table["time"].astype(int))
        for table in (tables["activity"], tables["scores"])
    )
    activity = activity.groupby(["student", "day", "type"], as_index=False)["count"].sum()
    return Run(
        length=length + 1,
        students=roster.assign(joined=float("nan"), failed=(roster["result"] != "pass").astype(float))[
            ["joined", "left", "failed"]
        ],
        activity=activity.astype({"type": "category"}),
        scores=scores.assign(mark=scores["score"] / 100)[["student", "assessment", "day", "mark", "due"]],
        answers=pd.DataFrame(columns=["student", "day", "count", "right"], dtype=int),
        calendar={
            number: CalendarEntry(
                NamedWork(str(number), name, start_date(presentation) + timedelta(due)), int(due)
            )
            for number, name, due in tables["assessments"].dropna().itertuples(index=False)
        },
    )


if __name__ == "__main__":
    from benchmarks.support import data_dir

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("presentation")
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    print(*write_run(data_dir() / "oulad", given.module, given.presentation, given.out).values(), sep="\n")
