"""Giving a source a token for its LMS's API, and choosing the courses that are fetched with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.errors import InputError, NotFoundError, RecourseError
from services.core.fetching import CourseChoice, LmsAccount
from services.core.records import Source
from services.core.vault import WrongKeyError, decrypt, encrypt
from services.flows.transaction import transaction
from services.lms import fetcher_of
from services.lms.http import checked_token, site_url
from services.store import courses, sources
from services.store.database import snapshot
from services.store.inbound import connections, fetches
from services.store.inbound.connections import LmsConnection
from services.store.outbound import channels


@dataclass(frozen=True)
class ConnectedSource:
    source: str
    url: str
    user: str  # whose token it is
    courses: int
    sends_messages: bool  # with this token


def connect(
    source_name: str, url: str | None, token: str, choice: CourseChoice | None, pass_mark: float | None
) -> ConnectedSource:
    """Try a token, store it, and begin to read its courses. What is not given stays as it was."""
    with snapshot() as db:
        source = sources.get_source(db, source_name)
        earlier = connections.find_connection(db, source.id)
    fetcher = fetcher_of(source.kind)
    if earlier:
        url, choice = url or earlier.url, choice or earlier.choice
        pass_mark = earlier.pass_mark if pass_mark is None else pass_mark
    if not url:
        raise InputError("Give the LMS's own address with --url.")
    account, choice = LmsAccount(site_url(url), checked_token(token)), choice or CourseChoice()
    for key in (*choice.accounts, *choice.courses):
        if not (key.isascii() and key.isdecimal() and key == str(int(key))):
            raise InputError(f"--account and --course take the number in a page's address, not {key!r}.")
    user, keys = fetcher.name_account(account), fetcher.list_courses(account, choice)
    if not keys:
        raise InputError(
            f"{user!r} manages no published course. Name one with --course, or use another token."
        )
    with transaction() as db:
        sends_messages = _share_with_messages(db, source, account, earlier)
        connections.save_connection(db, source.id, account, choice, pass_mark)
        fetches.make_all_due(db, source.id)
        _choose(db, source.id, keys)
    return ConnectedSource(source.name, account.url, user, len(keys), sends_messages)


def _share_with_messages(
    db: Connection, source: Source, account: LmsAccount, earlier: LmsConnection | None
) -> bool:
    """Send messages with the token too, unless they have one of their own or were turned off."""
    own = [
        each for each in channels.list_channels(db) if (each.source, each.kind) == (source.name, source.kind)
    ]
    for channel in own:
        try:
            is_shared = (
                decrypt(channels.secret(db, channel.id)) == (earlier.account() if earlier else account).token
            )
        except WrongKeyError:
            is_shared = True  # it is of no use as it is
        if channel.disabled or not is_shared:
            return False
    channels.save_channel(db, source.id, source.kind, account.url, encrypt(account.token))
    return True


def disconnect(source_name: str) -> None:
    """Stop fetching. What was fetched stays."""
    with transaction() as db:
        source_id = sources.get_source(db, source_name).id
        if not connections.delete_connection(db, source_id):
            raise NotFoundError(f"Source {source_name!r} is not connected to its LMS's API.")
        fetches.choose_courses(db, source_id, [])


def follow_course_lists() -> None:
    """Take up each site's new courses, and drop those that it no longer lists."""
    with snapshot() as db:
        active = [each for each in connections.list_connections(db) if not each.is_paused]
    for connection in active:
        try:
            keys, error = (
                fetcher_of(connection.kind).list_courses(connection.account(), connection.choice),
                None,
            )
        except RecourseError as failure:
            keys, error = [], str(failure)
        with transaction() as db:
            now = connections.find_connection(db, connection.source_id)
            if now and now.encrypted_token == connection.encrypted_token:  # or it was connected again
                connections.note_listing(db, connection.source_id, error)
                if not error:
                    _choose(db, connection.source_id, keys)


def _choose(db: Connection, source_id: int, keys: Sequence[str]) -> None:
    fetches.choose_courses(db, source_id, courses.ensure_courses(db, source_id, keys).values())
    fetches.queue_due(db)
