"""Runs the study's slow steps on every core, and keeps their results so that it can be resumed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from joblib import Memory, Parallel, delayed

from services.core.progress import Progress

ResultT = TypeVar("ResultT")


@dataclass(frozen=True)
class Steps:
    folder: Path
    report: Progress
    processes: int = -1  # all cores

    def run(self, stage: str, work: Sequence[Callable[[], ResultT]]) -> list[ResultT]:
        """Run the steps in parallel, reusing any result already saved for that stage and position."""
        kept = Memory(self.folder, verbose=0).cache(_call, ignore=["step"])
        parallel = Parallel(self.processes, return_as="generator")
        results = []
        for result in parallel(delayed(kept)(stage, place, step) for place, step in enumerate(work)):
            results.append(result)
            self.report(stage, len(results), len(work))
        return results


def _call(stage: str, place: int, step: Callable[[], ResultT]) -> ResultT:
    return step()
