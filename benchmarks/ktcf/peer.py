"""pykt-toolkit itself: its models, its training loop, and its predictions."""

import contextlib
import importlib
import io
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

from benchmarks.support import ROOT

PACKAGE = "pykt-toolkit==0.0.38"
FOLDER = ROOT / ".cache" / "pykt"
WINDOW = 200
HEADS = 8
BATCH_SIZE = 64

Rows = list[tuple[int, bool]]  # concept and response


def install() -> None:
    if not FOLDER.exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "--no-deps", "--target", FOLDER, PACKAGE], check=True
        )


def pykt(module: str) -> Any:
    install()
    if str(FOLDER) not in sys.path:
        sys.path.append(str(FOLDER))
        # pyKT imports `forward` from turtle by accident, and turtle needs Tk.
        vars(sys.modules.setdefault("turtle", ModuleType("turtle"))).setdefault("forward")
    return importlib.import_module(f"pykt.models.{module}")


def build(kind: str, concepts: int) -> torch.nn.Module:
    """At the sizes of our own versions of the paper's models."""
    if kind == "dkt":
        return pykt("dkt").DKT(concepts, 200, dropout=0.2)
    if kind == "dkvmn":
        return pykt("dkvmn").DKVMN(concepts, 200, 50, dropout=0.2)
    return pykt("sakt").SAKT(concepts, WINDOW, 256, HEADS, 0.2, num_en=1)


def train(kind: str, concepts: int, students: Sequence[Rows], folder: Path) -> tuple[torch.nn.Module, Path]:
    """The model at its best epoch, and its checkpoint. One student in ten is kept for early stopping."""
    torch.manual_seed(0)
    model = build(kind, concepts).to(pykt("utils").device)
    fitting = Loader([rows for number, rows in enumerate(students) if number % 10], shuffle=True)
    optimiser = torch.optim.Adam(model.parameters(), 1e-3)
    with contextlib.redirect_stdout(io.StringIO()):
        pykt("train_model").train_model(
            model, fitting, Loader(students[::10]), 200, optimiser, str(folder), save_model=True
        )
    checkpoint = folder / "qid_model.ckpt"
    model.load_state_dict(torch.load(checkpoint))
    return model.eval(), checkpoint


@torch.no_grad()
def predict(model: Any, concepts: torch.Tensor, responses: torch.Tensor) -> torch.Tensor:
    """The chance of each answer after the first, with the calls of pyKT's own evaluation."""
    if model.model_name == "dkt":
        return model(concepts[:, :-1], responses[:, :-1]).gather(2, concepts[:, 1:, None])[..., 0]
    if model.model_name == "dkvmn":
        return model(concepts, responses)[:, 1:]
    return model(concepts[:, :-1], responses[:, :-1], concepts[:, 1:])


def predict_all(model: Any, students: Sequence[Rows]) -> np.ndarray:
    loader = Loader(students)
    batches = zip(
        *(part.split(BATCH_SIZE) for part in (loader.concepts, loader.responses, loader.present)), strict=True
    )
    return torch.cat([predict(model, c, r)[present[:, 1:]] for c, r, present in batches]).cpu().numpy()


class Loader:
    """Windows in the form that pyKT's data loader gives them."""

    def __init__(self, students: Sequence[Rows], *, shuffle: bool = False) -> None:
        windows = [rows[start : start + WINDOW] for rows in students for start in range(0, len(rows), WINDOW)]
        table = np.zeros((3, len(windows), WINDOW), dtype=np.int64)
        for number, window in enumerate(windows):
            table[:2, number, : len(window)] = np.array(window).T
            table[2, number, : len(window)] = 1
        self.concepts, self.responses, present = torch.as_tensor(table, device=pykt("utils").device)
        self.present, self._shuffle = present.bool(), shuffle

    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        order = (torch.randperm if self._shuffle else torch.arange)(len(self.concepts))
        for rows in order.split(BATCH_SIZE):
            concepts, responses, masks = (
                self.concepts[rows],
                self.responses[rows].float(),
                self.present[rows, 1:],
            )
            lists = {"qseqs": concepts, "cseqs": concepts, "tseqs": concepts, "rseqs": responses}
            batch = {name: values[:, :-1] for name, values in lists.items()}
            yield (
                batch
                | {f"shft_{name}": v[:, 1:] for name, v in lists.items()}
                | {"masks": masks, "smasks": masks}
            )
