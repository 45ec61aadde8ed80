"""The default solver: a search over binary histories, with a whole batch's model calls made together."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from services.counterfactual.case_search import CaseSearch, Flips, GainsRequest
from services.counterfactual.lockstep import run_in_lockstep
from services.counterfactual.problem import Problem, Solution
from services.tracing.devices import one_thread

DEADLINE = 5.0  # seconds a case: a safety net, hundreds of times the usual need


class DeadlinePassedError(Exception):
    pass


@one_thread()
def search(problem: Problem, deadline: float = DEADLINE) -> list[Solution]:
    """Find the fewest flips that reach each case's goal.

    With no valid set a solution has no flips. Past the deadline it has the best set so far.
    """
    expiry = time.monotonic() + deadline * len(problem.cases)

    def responses(rows: list[int], sets: Sequence[Flips]) -> np.ndarray:
        flipped = problem.responses[rows]
        owners = np.repeat(np.arange(len(sets)), [*map(len, sets)])
        flipped[owners, [column for flips in sets for column in flips]] = True
        return flipped

    def respond(requests: dict[int, Any]) -> dict[int, np.ndarray]:
        if time.monotonic() > expiry:
            raise DeadlinePassedError
        if rows := [row for row, request in requests.items() if isinstance(request, GainsRequest)]:
            anchors, depths = zip(*(requests[row] for row in rows), strict=True)
            gains = problem.probe.gains(np.array(rows), responses(rows, anchors), np.array(depths))
            return dict(zip(rows, gains, strict=True))
        rows = [row for row, sets in requests.items() for _ in sets]
        sets = [flips for sets in requests.values() for flips in sets]
        logits = problem.probe.exact(np.array(rows), responses(rows, sets))
        ends = np.cumsum([*map(len, requests.values())])
        return dict(zip(requests, np.split(logits, ends[:-1]), strict=True))

    present = problem.probe.exact(problem.rows, problem.responses)
    searches = [CaseSearch(problem, row, logit) for row, logit in enumerate(present)]
    with suppress(DeadlinePassedError):
        run_in_lockstep([case.run() for case in searches], respond)
    return [case.solution() for case in searches]
