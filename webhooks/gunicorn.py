"""Gunicorn's settings. Its command line overrides them."""

import ctypes
import gc
import socket
import struct
from pathlib import Path
from typing import Any

from services.flows.upkeep import background
from webhooks import load

_M_ARENA_MAX = -8  # from malloc.h

wsgi_app = "webhooks:create_app()"
workers = 2
# Threads keep senders' connections alive, and let probes through while a large batch is stored.
worker_class = "gthread"
threads = load.THREADS
keepalive = 130  # longer than proxies keep an idle connection, or one could post events just as we close it
worker_tmp_dir = "/dev/shm" if Path("/dev/shm").is_dir() else None  # a busy disk can stall the heartbeat
limit_request_line = 8190  # an LTI login carries the platform's hints in its address
graceful_timeout = 10
preload_app = True  # bad settings stop the start, and nothing connects before the fork
control_socket_disable = True
# No access log: links to teacher pages carry their secret in the path.
accesslog = None


def post_worker_init(worker: Any) -> None:
    # Connections inherit this limit from their listener. Gunicorn has none, and would wait for ever.
    for listener in worker.sockets:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", load.CLIENT_SECONDS, 0))
    # With an arena for each thread, glibc would keep the memory of one large batch for each.
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # A batch is thousands of short-lived objects with no cycles, which the collector would scan many times.
    gc.freeze()
    gc.set_threshold(50_000)
    background.start_reporting()
