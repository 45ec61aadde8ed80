"""Gunicorn's settings. Its command line overrides them."""

import gc
from pathlib import Path

from services.flows.upkeep import background

wsgi_app = "webhooks:create_app()"
workers = 2
# Threads keep senders' connections alive, and let probes through while a large batch is stored.
worker_class = "gthread"
threads = 4
keepalive = 130  # longer than proxies keep an idle connection, or one could post events just as we close it
worker_tmp_dir = "/dev/shm" if Path("/dev/shm").is_dir() else None  # a busy disk can stall the heartbeat
limit_request_line = 8190  # an LTI login carries the platform's hints in its address
graceful_timeout = 10
preload_app = True  # bad settings stop the start, and nothing connects before the fork
control_socket_disable = True
# No access log: links to teacher pages carry their secret in the path.
accesslog = None


def post_worker_init(worker: object) -> None:
    # A batch is thousands of short-lived objects with no cycles, which the collector would scan many times.
    gc.freeze()
    gc.set_threshold(50_000)
    background.start_reporting()
