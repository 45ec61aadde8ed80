"""Reads the Open University Learning Analytics Dataset (Kuzilek, Hlosta and Zdrahal, 2017; CC BY 4.0)."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from services.core.errors import InputError

RUN = ["code_module", "code_presentation"]
ACTIVITY_TYPES = [
    "externalquiz",
    "forumng",
    "glossary",
    "homepage",
    "oucollaborate",
    "oucontent",
    "ouwiki",
    "resource",
    "subpage",
    "url",
]
_FOLDERS = ("", "inst/extdata")  # the second is where a clone of data-edu/oulad has its tables
_ENDINGS = (".csv", ".parquet", "_ds", "")  # the last two are folders of Parquet files, by run
_MODULE = "DDD"
_PRESENTATIONS = ["2013J", "2014J"]


def read_table(folder: Path, name: str, columns: Sequence[str], module: str | None = None) -> pd.DataFrame:
    """Read one of OULAD's tables, from the publisher's CSV or from Parquet."""
    found = [
        path
        for inner in _FOLDERS
        for ending in _ENDINGS
        if (path := folder / inner / f"{name}{ending}").exists()
    ]
    if not found:
        raise InputError(f"{folder} has no {name}.csv or {name}.parquet. Give the folder that holds OULAD.")
    try:
        if found[0].suffix == ".csv":
            table = pd.read_csv(found[0], usecols=list(columns), na_values="?")
        else:
            filters = [("code_module", "==", module)] if module else None
            table = pd.read_parquet(found[0], columns=list(columns), filters=filters)
        table = table.astype({column: "int64" for column in columns if column.startswith("id_")})
    except ValueError as error:
        raise InputError(f"{found[0]} is not OULAD's {name} table: {error}") from error
    return table[table["code_module"] == module] if module else table


def read_clicks(folder: Path, module: str) -> pd.DataFrame:
    clicks = read_table(folder, "studentVle", [*RUN, "id_student", "id_site", "date", "sum_click"], module)
    sites = read_table(folder, "vle", ["id_site", "activity_type"]).set_index("id_site")
    return clicks.assign(activity_type=clicks["id_site"].map(sites["activity_type"]))


def read_submissions(folder: Path, module: str) -> pd.DataFrame:
    columns = [*RUN, "id_assessment", "assessment_type", "date"]
    return read_table(
        folder, "studentAssessment", ["id_assessment", "id_student", "date_submitted", "score"]
    ).merge(read_table(folder, "assessments", columns, module))


def paper_table(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    """Read whole-course click totals and whether each student failed, by presentation and student."""
    key = ["code_presentation", "id_student"]
    students = read_table(folder, "studentInfo", [*RUN, "id_student", "final_result"], _MODULE)
    finished = students[
        students["code_presentation"].isin(_PRESENTATIONS) & (students["final_result"] != "Withdrawn")
    ]
    submissions = read_submissions(folder, _MODULE)
    assessed = submissions.loc[submissions["assessment_type"] == "TMA", key].drop_duplicates()
    totals = read_clicks(folder, _MODULE).pivot_table(
        "sum_click", key, "activity_type", aggfunc="sum", fill_value=0, observed=True
    )
    totals = totals.reindex(columns=ACTIVITY_TYPES, fill_value=0).astype("int64").reset_index()
    table = finished.merge(assessed).merge(totals).set_index(key).sort_index()
    return table[ACTIVITY_TYPES], (table["final_result"] == "Fail").astype(int).rename("failed")
