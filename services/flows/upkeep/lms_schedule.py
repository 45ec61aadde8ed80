"""The timed work around the LMS. A missed or doubled run does no harm."""

from datetime import UTC, datetime, timedelta

from services.flows.lti import rosters
from services.flows.outbound import digests
from services.flows.transaction import transaction
from services.store.outbound import outbox

KEEP_SENT = timedelta(days=30)


def schedule() -> None:
    digests.queue_daily_digests(datetime.now(UTC))
    with transaction() as db:
        rosters.queue_stale(db)
        outbox.prune(db, KEEP_SENT)
