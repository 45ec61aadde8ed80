"""What `recourse doctor` says of a source, and of its courses, that are fetched from the LMS's API."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import Connection

from services.store.inbound import fetches
from services.store.inbound.connections import LmsConnection
from services.store.inbound.fetches import CourseFetch

OVERDUE = timedelta(minutes=30)


def connection_problems(db: Connection, connection: LmsConnection) -> Iterator[str]:
    if connection.error:
        yield f"Nothing is being fetched from {connection.url}. {connection.error}"
        return
    if connection.listing_error:
        yield f"New courses are not being found. {connection.listing_error}"
    if overdue := fetches.count_overdue(db, connection.source_id, OVERDUE):
        yield f"Courses over half an hour late: {overdue:,}. See that a worker serves the `fetch` queue."


def fetch_problems(fetch: CourseFetch) -> Iterator[str]:
    if fetch.error:
        yield f"Its last fetch failed. {fetch.error}"
    elif not fetch.fetched_at:
        yield "It has not been fetched in full yet."
    yield from fetch.problems
