"""Celery's settings, for workers, beat and senders alike."""

from kombu import Queue

from services.core.settings import settings

broker_url = settings().broker_url.get_secret_value()
# Sending to a stopped or paused Redis would otherwise hang.
broker_transport_options = {"socket_timeout": 5, "socket_connect_timeout": 2, "health_check_interval": 10}
broker_connection_max_retries = None
broker_connection_retry_on_startup = True
task_publish_retry = False

imports = ["worker.tasks"]
task_queues = [Queue(name, routing_key=name) for name in ("gpu", "train", "cpu", "weekly", "deliver")]
task_default_queue = "cpu"
task_ignore_result = True

# A message only wakes a worker; leases in PostgreSQL bring back the work of one that dies. So messages are
# acknowledged early, and a busy worker leaves the next one in Redis for an idle worker.
worker_prefetch_multiplier = 1
worker_disable_prefetch = True
task_time_limit = 6 * 3600

# CUDA does not survive a fork, and a new child needs time to import torch.
worker_pool_start_method = "spawn"
worker_proc_alive_timeout = 120


def _every(seconds: int, task: str, **options: str) -> dict[str, object]:
    return {"task": task, "schedule": seconds, "options": {"expires": seconds * 2, **options}}


# These only queue what PostgreSQL says is due, so a missed tick or a second beat does no harm.
beat_schedule = {
    "sweep": _every(3, "worker.sweep"),
    "weekly": _every(300, "worker.schedule_weekly"),
    "lms": _every(300, "worker.schedule_lms", queue="deliver"),
    "training": _every(900, "worker.schedule_training"),
}
