import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from services.cli import app
from services.core.errors import RecourseError
from tests.tracing.classroom import CONCEPTS, LINKS, QUESTIONS, simulate

CHECKPOINT = Path(__file__).parents[1] / "tracing" / "pykt" / "sakt1.ckpt"
CLASS = simulate(40)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def listed(values):
        return '"' + ",".join(map(str, values)) + '"'

    tables = {
        "answers": ["student,question,correct,time"]
        + [f"{s},{a.question},{a.correct:d},{1700000000 + a.time}" for s, h in CLASS.items() for a in h],
        "questions": ["question,concept"]
        + [f"{q},{c}" for q, concepts in QUESTIONS.items() for c in concepts],
        "links": ["from,to,kind"] + [",".join(link) for link in LINKS],
        "few": [
            "student,question,correct,time",
            "ann,a0,0,2024-01-01",
            "ann,a1,0,2024-01-02",
            "ann,zz,1,2024-01-03",
        ],
        "pykt": ["uid,concepts,responses"]
        + [
            f"{s},{listed(CONCEPTS.index(a.concepts[0]) for a in h)},{listed(int(a.correct) for a in h)}"
            for s, h in CLASS.items()
        ],
    }
    for name, lines in tables.items():
        Path(f"{name}.csv").write_text("\n".join(lines))


def explain(arguments):
    result = CliRunner().invoke(app, ["explain", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_a_model_trained_on_the_spot_gives_the_same_plans_once_saved_and_loaded():
    common = "answers.csv --questions questions.csv --links links.csv --json"
    first = explain(f"{common} --save model.bin --folds 2")
    assert (first["model"]["origin"], len(first["model"]["folds"])) == ("trained", 2)
    assert len({plan["student"] for plan in first["plans"]}) > 20
    assert explain(f"{common} --model model.bin")["plans"] == first["plans"]


def test_a_tiny_log_uses_the_preset_and_counts_unmapped_answers():
    text = explain("few.csv --questions questions.csv")
    assert "origin preset" in text and "unmapped_answers: 1" in text and "ann" in text


def test_the_table_from_pykt_files():
    result = explain("pykt.csv --table --kind dkt --cases 5 --method ktcf-rn --method search --json")
    released, search = result["methods"].values()
    assert result["cases"] == 5 and result["model"]["students"] < len(CLASS) / 2
    assert search["validity"]["mean"] >= released["validity"]["mean"]
    assert search["sparsity"]["mean"] < released["sparsity"]["mean"]


def test_plans_for_one_student_from_a_pykt_checkpoint():
    result = explain(f"pykt.csv --model {CHECKPOINT} --heads 2 --student student-1 --threshold 0.9 --json")
    assert {plan["student"] for plan in result["plans"]} == {"student-1"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("answers.csv --student nobody", "no answers by student 'nobody'"),
        ("links.csv", "student"),
        ("answers.csv --links links.csv", "links none of the answers' concepts"),
        (f"answers.csv --model {CHECKPOINT} --heads 2", "does not know concept 'a0'"),
        ("answers.csv --model links.csv", "not a PyTorch state dict"),
        ("answers.csv --test few.csv", "need --table"),
        ("answers.csv --save missing/model.bin", "no folder missing"),
        ("few.csv --kind dkt", "Training needs 20 answers"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(RecourseError, match=message):
        explain(arguments)
