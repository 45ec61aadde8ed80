from dataclasses import asdict, replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from services import cli
from services.core.errors import InputError, NotEnoughDataError
from services.core.fairness import FAIRNESS_MEASURES
from services.groups import fairness
from services.local.client import write_table
from tests.cohorts.cohorts import simulate

CURRENT = simulate(120, seed=7)


def rows_of(reviews, attributes):
    return [asdict(row) for row in fairness.report(reviews, attributes)]


@pytest.fixture
def report(service, tmp_path):
    service.add_source()

    def run(rows, *courses):
        path = write_table(tmp_path / "people.csv", rows)
        return service.run("fairness", path, "--source", "lms", *(f"--course={c}" for c in courses or ["2"]))

    return run


def test_a_group_that_fails_for_unseen_reasons_shows_and_no_attribute_is_stored(service, report, tmp_path):
    simulate(80, seed=1).load(service, "old", date(2023, 1, 2))
    roster = CURRENT.roster.copy()
    roster.loc[:33, "failed"] = 1.0
    replace(CURRENT, roster=roster).load(service, "2", date(2024, 1, 1))
    rows = [{"student": f"s{n}", "Carer": "zq-Yes" if n < 40 else "zq-no"} for n in range(108)]
    rows[0]["Carer"] = "ZQ-YES"
    result = report([*rows, {"student": "stranger", "Carer": "zq-no"}, rows[1]])
    blank, yes, no = result["groups"]
    assert [(row["group"], row["students"]) for row in (blank, yes, no)] == [
        ("(blank)", 12),
        ("zq-Yes", 40),
        ("zq-no", 68),
    ]
    assert yes["risk_error"]["high"] < no["risk_error"]["low"]
    assert blank["missed"] is None
    assert result["notes"][:2] == [
        "Rows that name no student of these courses: 1, from line 110.",
        "Students who are not in the file, and count as (blank): 12.",
    ]
    for (table,) in service.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        assert not service.sql(f"SELECT 1 FROM {table} t WHERE t::text ILIKE '%zq-%'")
    assert not service.sql("SELECT 1 FROM reviews")
    command = ["fairness", str(tmp_path / "people.csv"), "--source", "lms", "--course", "2"]
    assert "zq-Yes" in CliRunner().invoke(cli.app, command, catch_exceptions=False).stdout


def test_small_courses_pool_and_rare_values_are_not_printed(service, report):
    for course in ("a", "b"):
        simulate(30, seed=3).load(service, course, date(2024, 1, 1))
    result = report([{"student": f"s{n}", "email": f"s{n}@example.org"} for n in range(30)], "a", "b", "a")
    assert (result["students"], result["reviews"]) == (30, 6)
    assert [(row["group"], row["risk_error"]) for row in result["groups"]] == [("(small groups)", None)]
    assert "example" not in str(result)
    assert "the preset" in result["notes"][0]


def test_what_cannot_be_reported_is_named(service, report):
    one, today = [{"student": "s0", "age": "old"}], datetime.now(UTC).date()
    service.import_rows("course", [{"start": today - timedelta(30), "end": today + timedelta(1)}])
    with pytest.raises(InputError, match="runs until"):
        report(one)
    service.import_rows("course", [{"start": "2024-01-01", "end": "2024-04-01"}])
    with pytest.raises(NotEnoughDataError, match="`result` column"):
        report(one)
    service.import_rows("roster", [{"student": "s0", "result": "pass"}])
    with pytest.raises(InputError, match="a column for each attribute"):
        report([{"student": "s0"}])
    with pytest.raises(InputError, match="names no student"):
        report([{"student": "stranger", "age": "old"}])
    with pytest.raises(InputError, match="line 3, column 'age': it contradicts line 2"):
        report([*one, {"student": "s0", "age": "young"}])
    with pytest.raises(NotEnoughDataError, match="needs 10 students with results, and found 1"):
        report(one)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.integers(0, 99))
def test_no_figure_covers_or_gives_away_a_handful(sizes, seed):
    random = np.random.default_rng(seed)
    attributes = pd.DataFrame({"band": np.repeat(list("abcde")[: len(sizes)], sizes)})
    values = random.integers(0, 2, (sum(sizes), len(FAIRNESS_MEASURES)))
    reviews = pd.DataFrame(values, columns=list(FAIRNESS_MEASURES)).where(random.random(values.shape) < 0.6)
    rows = rows_of(reviews, attributes)
    assert sum(row["students"] for row in rows) == sum(sizes)
    assert all(row["students"] >= min(10, sum(sizes)) for row in rows)
    for measure in FAIRNESS_MEASURES:
        shown = [row[measure] for row in rows if row[measure]]
        assert all(cell["students"] >= 10 and cell["low"] <= cell["value"] <= cell["high"] for cell in shown)
        hidden = reviews[measure].count() - sum(cell["students"] for cell in shown)
        assert not shown or hidden not in range(1, 10)


def test_the_result_of_a_student_like_no_other_cannot_be_worked_out():
    failed = np.r_[np.arange(40) < 12, np.arange(50) < 35, True]
    reviews = pd.DataFrame(
        {"missed": np.where(failed, 0, np.nan), "false_alarms": np.where(failed, np.nan, 0)}
    )
    attributes = pd.DataFrame({"gender": ["f"] * 40 + ["m"] * 50 + ["x"]})
    rows = rows_of(reviews.reindex(columns=list(FAIRNESS_MEASURES)), attributes)
    assert [(row["group"], row["students"], row["missed"]["students"]) for row in rows] == [
        ("f and (small groups)", 41, 13),
        ("m", 50, 35),
    ]


def test_seeing_the_same_students_again_narrows_no_interval():
    reviews = pd.DataFrame(dict.fromkeys(FAIRNESS_MEASURES, [1.0] * 5 + [0.0] * 15 + [np.nan]))
    attributes = pd.DataFrame({"band": ["a"] * 21})
    (once,) = rows_of(reviews, attributes)
    assert once["missed"] == {"value": 0.25, "low": 0.112, "high": 0.469, "students": 20}
    assert once["asks"] == {"value": 0.25, "low": 0.055, "high": 0.445, "students": 20}
    assert (rows_of(pd.concat([reviews] * 3), attributes)) == [once]
