"""The ranking model that ships with Recourse, for courses with no history."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from services.risk.ranking import FEATURES, KNOTS, RankingModel

PRESET_FILE = Path(__file__).with_name("preset.toml")


@cache
def load_preset() -> RankingModel:
    """Read the preset. A feature that a table leaves out has no weight."""
    tables = tomllib.loads(PRESET_FILE.read_text(encoding="utf-8"))
    unused = [0.0] * len(KNOTS)
    return RankingModel(
        {
            evidence: np.array([tables[evidence].get(name, unused) for name in FEATURES])
            for evidence in ("activity", "answers", "work")
        }
    )
