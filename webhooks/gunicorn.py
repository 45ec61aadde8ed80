"""Gunicorn's settings. Its command line overrides them."""

import gc

from services.flows.upkeep import health

wsgi_app = "webhooks:create_app()"
workers = 2
# Threads keep senders' connections alive, and let probes through while a large batch is stored.
worker_class = "gthread"
threads = 4
graceful_timeout = 10
preload_app = True  # bad settings stop the start, and nothing connects before the fork
control_socket_disable = True
# No access log: links to teacher pages carry their secret in the path.
accesslog = None


def post_worker_init(worker: object) -> None:
    # A batch is thousands of short-lived objects with no cycles, which the collector would scan many times.
    gc.freeze()
    gc.set_threshold(50_000)
    health.start_reporting()
