"""Choosing a device, and fitting work into its memory."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController
from torch.backends import python_native

InputT = TypeVar("InputT")
ResultT = TypeVar("ResultT")


def choose_device() -> torch.device:
    """Choose CUDA where there is one, and otherwise the CPU.

    CUDA does not survive a fork, so call this in the process that will use it.
    """
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cudnn.allow_tf32 = False  # its 10-bit products move a logit by 1e-3
    # Or torch gives a `bmm` with an inner size of one to Triton, which needs a C compiler.
    python_native.triton.enabled = False  # type: ignore[attr-defined]
    return torch.device("cuda")


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit NumPy and torch to one thread each.

    Many small steps take several times longer when the two libraries' threads share cores.
    """
    torch.get_num_threads()  # torch sets up its pool on first use, which would undo the limit
    with _thread_pools().limit(limits=1):
        yield


def thread_pool(jobs: int) -> ThreadPoolExecutor:
    """Run jobs side by side, each on one of torch's threads. A small network gains little from several."""

    def use_one_thread() -> None:
        torch.get_num_threads()
        _thread_pools().limit(limits=1, user_api="openmp")  # OpenMP keeps this limit for each thread

    workers = min(jobs, torch.get_num_threads())
    return ThreadPoolExecutor(workers, initializer=use_one_thread if jobs > 1 else None)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def within_memory(attempt: Callable[[int], ResultT], size: int) -> ResultT:
    """Call `attempt` with a batch size, halving it whenever the device runs out of memory."""
    while size > 1:
        with suppress(torch.OutOfMemoryError):
            return attempt(size)
        size //= 2
    return attempt(1)


def in_batches(
    work: Callable[[Sequence[InputT]], Sequence[ResultT]], jobs: Sequence[InputT], size: int
) -> list[ResultT]:
    """Run `work` on slices of `jobs` that fit in memory, and return a result for each job.

    A slice that runs out of memory is begun again, so `work` must be safe to repeat.
    """
    results: list[ResultT] = []

    def finish(size: int) -> list[ResultT]:
        for start in range(len(results), len(jobs), size):
            results.extend(work(jobs[start : start + size]))
        return results

    return within_memory(finish, min(size, len(jobs)))
