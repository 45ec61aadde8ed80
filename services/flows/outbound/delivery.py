"""Sending what is in the outbox."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import Connection, Row
from sqlalchemy.exc import OperationalError

from services.core.deliveries import Channel, DeliveryState
from services.core.language import _
from services.core.records import WorkKind
from services.core.tallies import tally
from services.core.vault import WrongKeyError, decrypt
from services.flows.outbound import messengers
from services.flows.transaction import transaction
from services.lms.http import CallError, TransientError, UncertainError
from services.lms.vendor import Message
from services.lms.webhooks import GoneError, send_webhook
from services.store import jobs
from services.store.outbound import channels, outbox

LEASE = timedelta(seconds=60)  # longer than a call can take
FIRST_WAIT = timedelta(seconds=15)
LONGEST_WAIT = timedelta(hours=3)
RETRY_PERIOD = timedelta(hours=48)
SECRET_OVERLAP = timedelta(hours=72)
_TURN_SECONDS = 1

log = structlog.get_logger()


def deliver_batch() -> None:
    with transaction() as db:
        for lost in outbox.abandoned(db):
            repeat_is_harmless = lost.channel_kind in ("webhook", channels.PLUGIN)
            error = TransientError if repeat_is_harmless else UncertainError
            _record(db, lost, error(_("The worker stopped while sending this.")))
    deadline = time.monotonic() + _TURN_SECONDS
    while _deliver_next() and time.monotonic() < deadline:
        pass
    with transaction() as db:
        if outbox.any_waiting(db):
            jobs.kinds_to_wake(db).add(WorkKind.DELIVER)


def _deliver_next() -> bool:
    # The claim commits before the call, so that a crash leaves a trace of a message that may have gone.
    with transaction() as db:
        if (claimed := outbox.claim(db, LEASE)) is None:
            return False
        send = _prepare(db, claimed)
    failure: CallError | None = None
    try:
        if claimed.disabled:
            raise CallError(_("The channel is turned off."))
        send()
    except CallError as error:
        failure = error
    except WrongKeyError as error:
        failure = TransientError(str(error))
    while True:  # only this process knows what happened, so it waits for PostgreSQL
        with suppress(OperationalError):
            with transaction() as db:
                _record(db, claimed, failure)
            return True
        time.sleep(1)


def _prepare(db: Connection, claimed: Row) -> Callable[[], None]:
    """Load what a delivery needs, and return the call that sends it."""
    if claimed.kind == "webhook":
        return partial(_post_webhook, claimed)
    channel = Channel(claimed.channel_id, claimed.channel_kind, claimed.url)
    recipient = messengers.find_user_id(db, channels.source_kind(db, claimed.source_id), claimed.person_id)
    return partial(_send_message, claimed, messengers.load_inbox(db, claimed.source_id, channel), recipient)


def _post_webhook(claimed: Row) -> None:
    secret = decrypt(claimed.secret)
    overlaps = claimed.earlier_secret and claimed.secret_age < SECRET_OVERLAP
    secrets = [secret, decrypt(claimed.earlier_secret)] if overlaps else [secret]
    send_webhook(claimed.url, secrets, f"msg_{claimed.public_id.hex}", claimed.body)


def _send_message(claimed: Row, inbox: messengers.Inbox, recipient: str | None) -> None:
    if recipient is None:
        raise CallError(
            _("The recipient's user id in the LMS is not known. It comes with the course's roster.")
        )
    inbox.send(
        Message(
            claimed.public_id.hex, recipient, claimed.course, claimed.subject, claimed.body, claimed.sender
        )
    )


def _record(db: Connection, claimed: Row, failure: CallError | None) -> None:
    state: DeliveryState = "sent" if failure is None else "failed"
    wait = pause = timedelta()
    # The whole channel pauses, so that an LMS that is away costs one timeout and not one for each message.
    if isinstance(failure, TransientError):
        pause = min(max(FIRST_WAIT, timedelta(seconds=failure.wait_seconds)), LONGEST_WAIT)
        state, wait = "pending", min(FIRST_WAIT * 4 ** min(claimed.attempts - 1, 8), LONGEST_WAIT)
    elif isinstance(failure, UncertainError):
        state, pause = "uncertain", FIRST_WAIT
    elif isinstance(failure, GoneError):
        channels.set_disabled(db, claimed.channel_id, disabled=True)
    channels.set_ready(db, claimed.channel_id, pause)
    outbox.record(db, claimed, state, None if failure is None else str(failure), wait)
    if state == "pending":
        outbox.give_up(db, claimed.channel_id, RETRY_PERIOD, str(failure))
    # The reason stays out of the log: an LMS's error can name the recipient.
    report = log.info if failure is None else log.warning
    about = {"delivery": claimed.id, "kind": claimed.kind, "events": claimed.events}
    report("Delivery", **about, state=state, attempts=claimed.attempts)
    tally("deliveries", state)
