from pathlib import Path

import numpy as np
import pytest
import torch

from services.core.errors import InputError
from services.core.learning import Answer
from services.counterfactual.problem import probability
from services.files.pykt import read_pykt_sequences
from services.tracing import Probe, load_pykt

RECORDED = Path(__file__).with_name("pykt")


@pytest.mark.parametrize("name", ["dkt", "dkvmn", "sakt1", "sakt2"])
def test_a_checkpoint_predicts_as_pykt_did(name):
    model, recorded = load_pykt(RECORDED / f"{name}.ckpt", heads=2), torch.load(RECORDED / "predictions.pt")
    for concepts, responses, expected in zip(
        *(recorded[k].tolist() for k in ("concepts", "responses", name)), strict=True
    ):
        history = [Answer(None, (str(c),), bool(r), 0) for c, r in zip(concepts, responses, strict=True)]
        probe = Probe(
            model, [history[:at] for at in range(1, 20)], [answer[:2] for answer in history[1:]], {}
        )
        assert probability(probe.exact(np.arange(19), probe.responses)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("heads", [None, 0, 3])
def test_sakt_needs_its_number_of_heads(heads):
    with pytest.raises(InputError, match="needs heads"):
        load_pykt(RECORDED / "sakt1.ckpt", heads=heads)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"weight": torch.ones(2)}, "not a pyKT checkpoint"),
        ({"Mv0": torch.ones(2, 2)}, "not a pyKT checkpoint"),
        (torch.load(RECORDED / "dkt.ckpt") | {"forget.weight": torch.ones(2)}, "not a pyKT checkpoint"),
        (torch.nn.Linear(1, 1), "weights only"),
    ],
)
def test_other_checkpoints_are_refused(tmp_path, content, message):
    torch.save(content, tmp_path / "model.ckpt")
    with pytest.raises(InputError, match=message):
        load_pykt(tmp_path / "model.ckpt")


def test_sequence_windows_are_joined_and_repeated_rows_merged(tmp_path):
    path = tmp_path / "sequences.csv"
    path.write_text(
        "fold,uid,questions,concepts,responses,timestamps,selectmasks,is_repeat\n"
        '0,7,"1,2,2","4,5,6","0,1,1","1000,2000,2000","1,1,1","0,0,1"\n'
        '0,7,"2,3,-1","6,4_5,-1","1,0,-1","2000,3000,-1","-1,1,-1","1,0,-1"\n'
    )
    assert read_pykt_sequences(path) == {
        "7": [
            Answer("1", ("4",), False, 1),
            Answer("2", ("5", "6"), True, 2),
            Answer("3", ("4", "5"), False, 3),
        ]
    }


def test_repeats_are_found_by_question_and_time_where_no_column_marks_them(tmp_path):
    path = tmp_path / "sequences.csv"
    path.write_text(
        'UID, Questions, Concepts, Responses, Timestamps\n7, "2,2,2", "5,6,5", "0,0,1", "1,1,9"\n'
    )
    assert [answer.concepts for answer in read_pykt_sequences(path)["7"]] == [("5", "6"), ("5",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("uid,concepts\n1,2\n", "lacks the column 'responses'"),
        ('uid,concepts,responses\n1,"2,3",1\n', "line 2: its lists differ"),
        ("uid,concepts,responses\n1,2,1\n1,2,5\n", "line 3: a response must be 0 or 1"),
        ("", "lacks the columns"),
    ],
)
def test_a_bad_sequence_file_names_the_cause(tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_pykt_sequences(tmp_path / "bad.csv")
