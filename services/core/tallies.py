"""Counts that a process keeps in memory until they are added to the totals in PostgreSQL."""

import threading
from collections.abc import Mapping

TallyKey = tuple[str, tuple[str, ...]]  # a name and its labels' values

_unsaved: dict[TallyKey, float] = {}
_lock = threading.Lock()


def tally(name: str, *labels: object, amount: float = 1) -> None:
    put_back({(name, tuple(map(str, labels))): amount})


def take() -> dict[TallyKey, float]:
    with _lock:
        taken = _unsaved.copy()
        _unsaved.clear()
    return taken


def put_back(amounts: Mapping[TallyKey, float]) -> None:
    with _lock:
        for key, amount in amounts.items():
            _unsaved[key] = _unsaved.get(key, 0) + amount
