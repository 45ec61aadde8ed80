"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the most there can be."""


def silently(stage: str, done: int, total: int) -> None:
    pass
