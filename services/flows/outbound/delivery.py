"""Sending what is in the outbox."""

import time
from contextlib import suppress
from datetime import timedelta

import structlog
from sqlalchemy import Connection, Row
from sqlalchemy.exc import OperationalError

from services.core.deliveries import DeliveryState
from services.core.language import _
from services.core.records import WorkKind
from services.core.tallies import tally
from services.core.vault import WrongKeyError, decrypt
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.lms.http import CallError, TransientError, UncertainError
from services.lms.messaging import messenger_of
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
            error = TransientError if lost.kind == "webhook" else UncertainError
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
        recipient = None if claimed.kind == "webhook" else _recipient(db, claimed)
    failure: CallError | None = None
    try:
        _send(claimed, recipient)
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


def _recipient(db: Connection, claimed: Row) -> str | None:
    messenger = messenger_of(vendor_of(claimed.channel_kind))
    return outbox.user_id(db, claimed.person_id, from_lti_subject=messenger.lti_subject_is_user_id)


def _send(claimed: Row, recipient: str | None) -> None:
    if claimed.disabled:
        raise CallError(_("The channel is turned off."))
    secret = decrypt(claimed.secret)
    if claimed.kind == "webhook":
        overlaps = claimed.earlier_secret and claimed.secret_age < SECRET_OVERLAP
        secrets = [secret, decrypt(claimed.earlier_secret)] if overlaps else [secret]
        send_webhook(claimed.url, secrets, f"msg_{claimed.public_id.hex}", claimed.body)
    elif recipient is None:
        raise CallError(
            _("The recipient's user id in the LMS is not known. It comes with the course's roster.")
        )
    else:
        message = Message(recipient, claimed.course, claimed.subject, claimed.body)
        messenger_of(vendor_of(claimed.channel_kind)).send(claimed.url, secret, message)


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
        channels.disable_channel(db, claimed.channel_id)
    channels.set_ready(db, claimed.channel_id, pause)
    outbox.record(db, claimed, state, None if failure is None else str(failure), wait)
    if state == "pending":
        outbox.give_up(db, claimed.channel_id, RETRY_PERIOD, str(failure))
    # The reason stays out of the log: an LMS's error can name the recipient.
    report = log.info if failure is None else log.warning
    about = {"delivery": claimed.id, "kind": claimed.kind, "events": claimed.events}
    report("Delivery", **about, state=state, attempts=claimed.attempts)
    tally("deliveries", state)
