"""What the benchmarks share."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / ".cache"
NO_DATA = (
    "The public data sets are missing. Set RECOURSE_DATA_DIR to a folder laid out as in docs/development.md."
)


def data_path() -> Path:
    return Path(os.environ.get("RECOURSE_DATA_DIR") or ROOT.parent / "shared" / "data").resolve()


def data_dir() -> Path:
    if not data_path().is_dir():
        raise SystemExit(NO_DATA)
    return data_path()
