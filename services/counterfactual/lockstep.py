"""Running one simple routine per student, with all of their model calls made as one batch."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

RequestT = TypeVar("RequestT")
ResultT = TypeVar("ResultT")


def run_in_lockstep(
    routines: Sequence[Generator[RequestT, Any, ResultT]],
    answer: Callable[[dict[int, RequestT]], dict[int, Any]],
) -> list[ResultT]:
    """Each routine yields a question and is sent its answer. `answer` may leave some for its next call."""
    results: dict[int, ResultT] = {}
    questions: dict[int, RequestT] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(routines)))
    while True:
        for number, reply in answers.items():
            try:
                questions[number] = routines[number].send(reply)
            except StopIteration as finished:
                questions.pop(number, None)
                results[number] = finished.value
        if not questions:
            return [results[number] for number in range(len(routines))]
        answers = answer(questions)
