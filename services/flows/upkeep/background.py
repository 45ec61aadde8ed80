"""What each serving process does in the background to stay visible."""

import os
import socket
import threading
import time
from collections.abc import Callable, Collection
from functools import cache

import structlog
from sqlalchemy import Connection

from services.core import tallies
from services.core.vault import WrongKeyError, decrypt
from services.flows.transaction import transaction
from services.flows.upkeep.operations import database_fault
from services.store import totals
from services.store.database import snapshot
from services.store.upkeep import monitoring

# Beat and a worker without its GPU are noted among the workers, as a queue and a device.
BEAT = "beat"
GPU_MISSING = "cuda-missing"

log = structlog.get_logger()


def repeat(action: Callable[[], object], seconds: float) -> None:
    """Do it now and then at intervals, in a thread, whatever goes wrong."""

    def run() -> None:
        while True:
            attempt(action)
            time.sleep(seconds)

    threading.Thread(target=run, daemon=True).start()


def attempt(action: Callable[[], object]) -> None:
    """Run work that will come round again, and log a failure. An outage gets one line and no traceback."""
    try:
        action()
    except Exception as error:
        if fault := database_fault(error):
            log.warning(fault)
        else:
            log.exception("A task failed")


@cache
def start_reporting() -> None:
    """Start saving tallies and checking the key. Call it in each serving process, after any fork."""
    repeat(save_tallies, 2)
    repeat(_check_key, 300)


def save_tallies() -> None:
    if amounts := tallies.take():
        try:
            with transaction() as db:
                totals.add_to_totals(db, amounts)
        except Exception:
            tallies.put_back(amounts)
            raise


def note_worker(queues: Collection[str], device: str) -> None:
    with transaction() as db:
        monitoring.note_worker(db, f"{socket.gethostname()}:{os.getpid()}", queues, device)


def unreadable_secrets(db: Connection) -> int:
    return len(_key_faults(db))


def _check_key() -> None:
    with snapshot() as db:
        if faults := _key_faults(db):
            log.error(faults[0], secrets=len(faults))


def _key_faults(db: Connection) -> list[str]:
    faults = []
    for secret in monitoring.encrypted_secrets(db):
        try:
            decrypt(secret)
        except WrongKeyError as error:
            faults.append(str(error))
    return faults
