"""Running one simple routine per student, with all of their model calls made as one batch."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

RequestT = TypeVar("RequestT")
ResultT = TypeVar("ResultT")


def run_in_lockstep(
    routines: Sequence[Generator[RequestT, Any, ResultT]],
    respond: Callable[[dict[int, RequestT]], dict[int, Any]],
) -> list[ResultT]:
    """Run the routines to their ends, and return their results.

    Each yields a request and is sent its reply. `respond` gets all the waiting requests, by the routine's
    number, and may leave some for its next call.
    """
    results: dict[int, ResultT] = {}
    requests: dict[int, RequestT] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(routines)))
    while True:
        for number, reply in replies.items():
            try:
                requests[number] = routines[number].send(reply)
            except StopIteration as finished:
                requests.pop(number, None)
                results[number] = finished.value
        if not requests:
            return [results[number] for number in range(len(routines))]
        replies = respond(requests)
