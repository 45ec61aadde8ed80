"""Choosing a device, and fitting work into its memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

InputT = TypeVar("InputT")
ResultT = TypeVar("ResultT")


def choose_device() -> torch.device:
    """CUDA where there is one. CUDA does not survive a fork, so call this in the process that will use it."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cudnn.allow_tf32 = False  # its 10-bit products move a logit by 1e-3
    return torch.device("cuda")


@contextmanager
def one_thread() -> Iterator[None]:
    """For many small steps, which take several times longer when NumPy's and torch's threads share cores."""
    torch.get_num_threads()  # torch sets up its pool on first use, which would undo the limit
    with _thread_pools().limit(limits=1):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def within_memory(attempt: Callable[[int], ResultT], size: int) -> ResultT:
    """The result of `attempt` at a batch size that is halved whenever the device runs out of memory."""
    while size > 1:
        with suppress(torch.OutOfMemoryError):
            return attempt(size)
        size //= 2
    return attempt(1)


def in_batches(
    work: Callable[[Sequence[InputT]], Sequence[ResultT]], jobs: Sequence[InputT], size: int
) -> list[ResultT]:
    """A result for each job, from `work` on slices that fit in memory. A slice may be begun twice."""
    results: list[ResultT] = []

    def finish(size: int) -> list[ResultT]:
        for start in range(len(results), len(jobs), size):
            results.extend(work(jobs[start : start + size]))
        return results

    return within_memory(finish, min(size, len(jobs)))
