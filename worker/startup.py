"""What a worker does as it starts."""

import os
from typing import Any

from celery import signals

from services.core.logs import configure_logging

# Children are spawned afresh, so the environment is how they learn what their parent serves.
_QUEUES_VARIABLE = "RECOURSE_WORKER_QUEUES"


def connect_signals() -> None:
    signals.setup_logging.connect(_log_as_json)
    signals.celeryd_init.connect(_one_process_per_device)
    signals.celeryd_after_setup.connect(_share_queues)
    signals.worker_process_init.connect(_load_torch)
    signals.worker_ready.connect(_sweep)


def _log_as_json(**_: Any) -> None:
    configure_logging()


def _one_process_per_device(conf: Any, options: dict[str, Any], **_: Any) -> None:
    if list(options.get("queues") or ()) == ["gpu"]:
        conf.worker_concurrency = 1


def _share_queues(instance: Any, **_: Any) -> None:
    os.environ[_QUEUES_VARIABLE] = " ".join(instance.app.amqp.queues.consume_from)


def _load_torch(**_: Any) -> None:
    """Pay for the import now, rather than while the first student waits."""
    configure_logging()
    if {"gpu", "cpu"} & set(os.environ[_QUEUES_VARIABLE].split()):
        from services.flows import planning

        planning.warm_up(use_gpu="gpu" in os.environ[_QUEUES_VARIABLE].split())


def _sweep(sender: Any, **_: Any) -> None:
    sender.app.send_task("worker.sweep")
