"""Celery's settings, for workers, beat and senders alike."""

import ssl

from kombu import Queue

from services.core.settings import settings_or_exit

# Another application's CELERY_BROKER_URL would override a plain `broker_url`.
broker_read_url = broker_write_url = settings_or_exit().broker_url.get_secret_value()
if broker_read_url.startswith("rediss:"):
    # Kombu would otherwise accept any certificate. Options in the URL take the place of this.
    broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
# Sending to a stopped or paused Redis would otherwise hang.
broker_transport_options = {
    "socket_timeout": 5,
    "socket_connect_timeout": 2,
    "health_check_interval": 10,
    "max_retries": 0,
}
broker_connection_max_retries = None
broker_connection_retry_on_startup = True
broker_channel_error_retry = True  # in a failover Redis answers with errors, which would end a worker
task_publish_retry = False

imports = ["worker.tasks"]
task_queues = [
    Queue(name, routing_key=name) for name in ("gpu", "train", "cpu", "weekly", "deliver", "fetch")
]
task_default_queue = "cpu"
task_ignore_result = True

# A message only wakes a worker; leases in PostgreSQL bring back the work of one that dies. So messages are
# acknowledged early, and a busy worker leaves the next one in Redis for an idle worker.
worker_prefetch_multiplier = 1
worker_disable_prefetch = True
worker_cancel_long_running_tasks_on_connection_loss = True  # only late-acknowledged ones, so none of ours
task_time_limit = 3600

# CUDA does not survive a fork, and a new child needs time to import torch.
worker_pool_start_method = "spawn"
worker_proc_alive_timeout = 120
worker_lost_wait = 1  # until a dead child is given up, it counts as busy; it has no result to wait for


def _every(seconds: int, name: str, queue: str) -> dict[str, object]:
    options = {"queue": queue, "expires": seconds * 2}
    return {"task": "worker.schedule", "args": [name], "schedule": seconds, "options": options}


# These only queue what PostgreSQL says is due, so a missed tick or a second beat does no harm, and beat needs
# no file. All but the quick ones on `cpu` read whole tables or call out, so stay off live plans' queues.
beat_scheduler = "celery.beat:Scheduler"
beat_schedule = {
    "openings": _every(15, "openings", "cpu"),
    "fetches": _every(15, "fetches", "cpu"),
    "course_lists": _every(900, "course_lists", "fetch"),
    "weekly": _every(300, "weekly", "weekly"),
    "questions": _every(300, "questions", "weekly"),
    "lms": _every(300, "lms", "deliver"),
    "training": _every(900, "training", "train"),
    "model_cards": _every(300, "model_cards", "weekly"),
    "pilots": _every(60, "pilots", "cpu"),
    "pilot_results": _every(300, "pilot_results", "weekly"),
    "retention": _every(900, "retention", "weekly"),
}
