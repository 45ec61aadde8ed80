"""What a worker does as it starts, and then in the background."""

import gc
import os
from typing import Any

import structlog
from celery import signals
from celery.worker import state

from services import queue
from services.core.logs import configure_logging
from services.core.settings import settings
from services.flows.upkeep import background, operations

# Children are spawned afresh, so the environment is how they learn what their parent serves.
_QUEUES_VARIABLE = "RECOURSE_WORKER_QUEUES"

log = structlog.get_logger()


def connect_signals() -> None:
    signals.setup_logging.connect(_log_as_json)
    signals.celeryd_init.connect(_one_process_per_device)
    signals.worker_init.connect(_share_queues)
    signals.worker_process_init.connect(_prepare_child)
    signals.worker_ready.connect(_start_sweeping)
    signals.beat_init.connect(_announce_beat)


def _log_as_json(**_: Any) -> None:
    configure_logging(settings().log_level)


def _one_process_per_device(conf: Any, options: dict[str, Any], **_: Any) -> None:
    if list(options.get("queues") or ()) == ["gpu"]:
        conf.worker_concurrency = 1


def _share_queues(sender: Any, **_: Any) -> None:
    os.environ[_QUEUES_VARIABLE] = " ".join(sender.app.amqp.queues.consume_from)


def _prepare_child(**_: Any) -> None:
    """Import torch and start reporting now, rather than while the first student waits."""
    _log_as_json()
    queues, device = os.environ[_QUEUES_VARIABLE].split(), "cpu"
    if {"gpu", "cpu"}.intersection(queues):
        from services.flows.students import planning

        planning.use_one_thread()
    if {"gpu", "train"}.intersection(queues):
        device = _find_device(queues)
    gc.freeze()  # or each full collection would scan all that torch imported
    gc.set_threshold(50_000)  # a batch makes that many answers and rows, and they hold no cycles
    # At that threshold, a cycle that holds large arrays could stay for hours.
    background.repeat(gc.collect, 30)
    background.start_reporting()
    background.repeat(lambda: background.note_worker(queues, device), 10)


def _find_device(queues: list[str]) -> str:
    if not ("gpu" in queues or settings().expect_gpu):
        return "cpu"  # a training worker loads torch only when it has work
    from services.flows.students import planning

    device = planning.tracing_device().type
    if settings().expect_gpu and device != "cuda":
        log.error(
            "This worker should have a GPU, and torch finds none. CUDA 13 needs NVIDIA driver 580 or later."
        )
        return background.GPU_MISSING
    return device


def _announce_beat(**_: Any) -> None:
    background.repeat(lambda: background.note_worker([background.BEAT], "cpu"), 10)


def _start_sweeping(**_: Any) -> None:
    """Start looking for this worker's waiting work, so that recovery needs neither beat nor a free child."""
    queues, tasks_taken = os.environ[_QUEUES_VARIABLE].split(), -1

    def sweep() -> None:
        nonlocal tasks_taken
        deaf = False
        try:
            waiting = operations.sweep(queues)
            idle = not state.reserved_requests and state.all_total_count[0] == tasks_taken
            deaf = waiting and idle and queue.broker_answers()
        finally:
            tasks_taken = state.all_total_count[0]
            # A restart helps a worker that takes nothing though work waits, and none whose servers are away.
            if (path := settings().alive_file) and not deaf:
                path.touch()

    background.repeat(sweep, 3)
