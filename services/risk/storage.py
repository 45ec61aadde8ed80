"""Risk models as signed pickles, named by a fingerprint of all that went into them."""

import hashlib
import hmac
import pickle
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from services.core.runs import Run
from services.risk.preset import PRESET_FILE

_LIBRARIES = ("autogluon.tabular", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy")
_CODE = ("candidates", "features", "model", "selection", "standing", "training")
_REFINING_CODE = ("choice", "examples", "ranking")


def fingerprint(runs: Sequence[Run]) -> str:
    """The same for the same data, code and libraries, whatever the order of rows."""
    parts: list[object] = [sys.version_info[:2], *map(version, _LIBRARIES)]
    parts += [Path(__file__).with_name(f"{name}.py").read_bytes() for name in _CODE]
    for run in runs:
        tables = (run.students.reset_index(drop=True).reset_index(), run.activity, run.scores, run.answers)
        parts += [run.length, *(int(pd.util.hash_pandas_object(rows, index=False).sum()) for rows in tables)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def refinement_fingerprint(own: Sequence[Run], others: Sequence[Sequence[Run]]) -> str:
    """Name a refinement by its runs, course by course, and by the preset and the code that refines it."""
    files = [PRESET_FILE, *(Path(__file__).with_name(f"{name}.py") for name in _REFINING_CODE)]
    parts = [*map(fingerprint, [own, *others]), *(path.read_bytes() for path in files)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def dump_signed(model: object, name: str, key: bytes) -> tuple[bytes, bytes]:
    pickled = pickle.dumps(model)
    return pickled, _signature(pickled, name, key)


def load_signed(pickled: bytes, signature: bytes, name: str, key: bytes) -> Any:
    """None unless we signed these very bytes under this name: loading a pickle runs its code."""
    return pickle.loads(pickled) if hmac.compare_digest(signature, _signature(pickled, name, key)) else None


def _signature(pickled: bytes, name: str, key: bytes) -> bytes:
    return hmac.digest(key, f"risk model {name}\n".encode() + pickled, "sha256")
