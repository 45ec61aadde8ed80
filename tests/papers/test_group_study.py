import json

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from services import cli
from services.core.errors import InputError
from services.groups import dice
from services.groups.problem import GroupProblem
from services.papers.groups import experiments, models
from services.papers.groups.oulad import ACTIVITY_TYPES, paper_table
from services.papers.groups.steps import Steps


@pytest.fixture(scope="module")
def paper(data_dir):
    return paper_table(data_dir / "oulad")


def test_the_papers_students_and_clusters(paper):
    table, failed = paper
    assert (len(table), (failed == 0).sum(), failed.sum()) == (2296, 1620, 676)
    _, clustering = experiments.cluster(table[failed == 1])
    assert clustering["sizes"] == [499, 12, 165]
    assert clustering["elbow"] == 3


def test_no_student_is_on_both_sides_of_a_split(paper):
    students = paper[1].index.get_level_values("id_student")
    assert students.duplicated().sum() == 12
    assert all(
        set(students[training]).isdisjoint(students[test]) for training, test in models.folds(paper[1])
    )


def test_the_published_csv_gives_the_same_rows(paper, data_dir, tmp_path):
    oulad = data_dir / "oulad"
    for name in ("assessments", "vle"):
        (tmp_path / f"{name}.csv").symlink_to(oulad / "csv" / f"{name}.csv")
    (tmp_path / "studentVle.csv").symlink_to(next((oulad / "csv").glob("studentVle*.csv")))
    for name in ("studentInfo", "studentAssessment"):
        pd.read_parquet(oulad / f"{name}.parquet").convert_dtypes().to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    table, _ = paper_table(tmp_path)
    assert len(table) > 40
    pd.testing.assert_frame_equal(table, paper[0].loc[table.index], check_index_type=False)


def test_a_folder_without_oulad_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no studentInfo\.csv"):
        paper_table(tmp_path)
    for content in (
        "name\nAda\n",
        "code_module,code_presentation,id_student,final_result\nDDD,2013J,,Pass\n",
    ):
        (tmp_path / "studentInfo.csv").write_text(content)
        with pytest.raises(InputError, match="not OULAD's studentInfo"):
            paper_table(tmp_path)


def test_the_comparison_and_sweeps_on_a_small_table(tmp_path):
    random = np.random.default_rng(0)
    members, passing = (
        pd.DataFrame(random.integers(*span)).add_prefix("x") for span in ((0, 9, (6, 10)), (3, 30, (60, 10)))
    )
    table = pd.concat([members, passing])
    model = LogisticRegression().fit(table, [1] * 6 + [0] * 60)
    problems = [GroupProblem(model, members, passing, list(table))]
    steps = Steps(tmp_path, lambda *_: None, processes=1)
    outcomes = [
        *experiments.group_outcomes(problems, steps),
        *experiments.individual_outcomes(problems, steps),
    ]
    students = experiments.per_student(outcomes, problems, table)
    means = experiments.per_cluster(students).query("cluster == 'mean'").set_index("method")
    assert means["validity"].min() > 0.8
    assert means.loc["search", "told_to_do_less"] == 0
    assert means.loc["search", "cost"] < means.loc["paper", "cost"]
    assert len(list(experiments.significance(students))) == 12
    sweeps = experiments.sweeps(problems, 2, steps)
    assert len(sweeps) == 20
    by_features = sweeps.query("selection == 'closest' and students == 0.25")["validity"]
    assert by_features.iloc[-1] > by_features.iloc[0]


def write_oulad(folder):
    """A hundred students, of whom those who click little fail."""
    random, run = np.random.default_rng(0), {"code_module": "DDD", "code_presentation": "2013J"}
    students, failed = np.arange(100), np.arange(100) < 15
    clicks = pd.MultiIndex.from_product([students, range(10)], names=["id_student", "id_site"]).to_frame()
    tables = {
        "studentInfo": {**run, "id_student": students, "final_result": np.where(failed, "Fail", "Pass")},
        "assessments": {**run, "id_assessment": [1], "assessment_type": "TMA", "date": 20},
        "studentAssessment": {"id_assessment": 1, "id_student": students, "date_submitted": 19, "score": 60},
        "vle": {"id_site": range(10), "activity_type": ACTIVITY_TYPES},
        "studentVle": {**run, **clicks, "date": 1, "sum_click": random.poisson(6 - 3 * failed.repeat(10))},
    }
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)


def test_the_parquet_copy_is_read_as_it_is_published(tmp_path):
    write_oulad(tmp_path)
    (tables := tmp_path / "clone" / "inst" / "extdata").mkdir(parents=True)
    for path in tmp_path.glob("*.csv"):
        if path.stem == "studentVle":
            pd.read_csv(path).to_parquet(
                tables / "studentVle_ds", partition_cols=["code_module", "code_presentation"]
            )
        else:
            pd.read_csv(path).to_parquet(tables / f"{path.stem}.parquet")
    for folder in (tables, tmp_path / "clone"):
        assert paper_table(folder)[0].to_numpy().tolist() == paper_table(tmp_path)[0].to_numpy().tolist()


def test_the_command_runs_from_files_to_figures_and_resumes(tmp_path, monkeypatch):
    write_oulad(tmp_path)
    small = {"GBM": [{"num_boost_round": 3}], "RF": [{"n_estimators": 5}], "XT": [{"n_estimators": 5}]}
    monkeypatch.setattr(models, "get_hyperparameter_config", lambda _: small)
    monkeypatch.setattr(models, "_TREES", 5)
    monkeypatch.setattr(models, "_CROSS_VALIDATED_TREES", 3)
    monkeypatch.setattr(dice, "_MAX_CALLS", 15)
    out = tmp_path / "out"
    command = ["group-paper", str(tmp_path), "--out", str(out), "--runs", "1"]
    with joblib.parallel_config("sequential"):
        first = CliRunner().invoke(cli.app, [*command, "--json"], catch_exceptions=False)
        again = CliRunner().invoke(cli.app, command, catch_exceptions=False)
    results = json.loads(first.stdout)
    assert results["students"] == {"all": 100, "pass": 85, "fail": 15}
    assert sum(results["clustering"]["sizes"]) == 15
    means = {row["method"]: row for row in results["comparison"] if row["cluster"] == "mean"}
    assert means["search"]["validity"] > 0.8
    assert means["search"]["cost"] < means["paper"]["cost"]
    assert len(list(out.glob("*.png"))) == 7
    assert "Significance" in again.stdout
    assert json.loads((out / "results.json").read_text()) == results  # times too, so nothing ran twice


def test_a_forest_scores_the_same_without_its_wrappers(paper):
    table, failed = paper
    forest = RandomForestClassifier(10, random_state=0).fit(table, failed)
    np.testing.assert_allclose(
        models._unwrapped(forest).predict_proba(table.iloc[:, ::-1]), forest.predict_proba(table)
    )
