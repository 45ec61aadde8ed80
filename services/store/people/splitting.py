"""Taking back the aliases that files gave. What came under an alias is known by the id that it came with."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, text

from services.store.people import identities, memberships, merging, opt_outs

_EVENT_FACTS = ("answers", "activity", "scores", "replaced_scores", "attempt_reports", "standings")
# An event about a student can also show that someone whom it mentions is a teacher.
_EVENTS_UNDER_IDS = """
    SELECT event_id FROM interpretations WHERE source_id = :source AND person = ANY(:ids)
    UNION ALL SELECT event_id FROM interpretations WHERE mentions && CAST(:ids AS text[])
        AND person NOT IN (
            SELECT key FROM people WHERE id = :old UNION SELECT alias FROM aliases WHERE person_id = :old)
"""


@dataclass
class _Alias:
    """One alias as it is stored, and whom the files and the LMS say that it names."""

    holder: int | None
    lms_owner: str | None
    merged: Mapping[str, Any] | None
    owner: str | None  # the latest file's word, or else the LMS's
    is_in_use: bool  # something has come under it


@dataclass
class Regrouped:
    """The enrolments that gained or lost what came under an alias, and the people who were made for it."""

    enrolment_ids: set[int] = field(default_factory=set)
    stand_ins: set[int] = field(default_factory=set)


def follow_files(db: Connection, source_id: int, former_holders: Mapping[str, int | None]) -> Regrouped:
    """Give each of these aliases, and all that came under it, to whomever it now names.

    Each comes with the person to whom a file that is now gone gave it. The caller holds the source's lock.
    """
    regrouped = Regrouped()
    if not former_holders:
        return regrouped
    stored = _load_aliases(db, source_id, former_holders)
    person_of = identities.find_people(db, source_id, {it.owner for it in stored.values() if it.owner})
    owners = {alias: it.owner for alias, it in stored.items() if it.owner and it.owner in person_of}
    wrong_holders = {
        alias: holders
        for alias, it in stored.items()
        if (holders := {it.holder, former_holders[alias]} - {None, person_of.get(it.owner or "")})
    }
    statement = "DELETE FROM aliases WHERE source_id = :source AND alias = ANY(:aliases)"
    for alias, holders in wrong_holders.items():
        if stored[alias].is_in_use:
            db.execute(text(statement), {"source": source_id, "aliases": [alias]})
            for holder in filter(None, holders):
                _split(db, source_id, alias, holder, stored[alias], regrouped)
    db.execute(text(statement), {"source": source_id, "aliases": list(wrong_holders)})
    regrouped.enrolment_ids |= identities.link_aliases(db, source_id, owners, by_lms=False)
    statement = "UPDATE aliases SET lms_owner = :owner WHERE (source_id, alias) = (:source, :alias)"
    for alias in wrong_holders:
        if lms_owner := stored[alias].lms_owner:
            db.execute(text(statement), {"source": source_id, "alias": alias, "owner": lms_owner})
    return regrouped


def _load_aliases(db: Connection, source_id: int, aliases: Collection[str]) -> dict[str, _Alias]:
    # OFFSET 0 keeps each subquery one probe of an index, however stale the statistics of a new roster are.
    statement = """
        SELECT asked, person_id, lms_owner, merged,
            coalesce((
                SELECT key FROM (
                    SELECT * FROM stated_details WHERE subject = 'alias' AND detail = asked OFFSET 0) AS said
                WHERE (SELECT source_id FROM courses WHERE id = course_id) = :source
                ORDER BY import_id DESC LIMIT 1), lms_owner),
            person_id IS NOT NULL AND (
                merged IS NOT NULL OR lms_owner IS NOT NULL
                OR asked IN (
                    SELECT lms_owner FROM aliases WHERE source_id = :source AND lms_owner IS NOT NULL)
                OR EXISTS (SELECT FROM interpretations WHERE source_id = :source AND person = asked)
                OR EXISTS (SELECT FROM interpretations WHERE mentions && ARRAY[asked])
                OR EXISTS (
                    SELECT FROM (SELECT id FROM enrolments WHERE person_id = held.person_id OFFSET 0) AS own,
                        LATERAL (SELECT key FROM stated_details WHERE enrolment_id = own.id OFFSET 0) AS said
                    WHERE key = asked))
        FROM unnest(CAST(:aliases AS text[])) AS asked LEFT JOIN LATERAL (
            SELECT * FROM aliases WHERE source_id = :source AND alias = asked OFFSET 0) AS held ON true
    """
    rows = db.execute(text(statement), {"source": source_id, "aliases": sorted(aliases)})
    return {alias: _Alias(*columns) for alias, *columns in rows}


def _split(
    db: Connection, source_id: int, alias: str, old: int, stored: _Alias, regrouped: Regrouped
) -> None:
    """Make a person of an alias again, with all that `old` has from it."""
    new = identities.ensure_stand_in(db, source_id, alias, old)
    regrouped.stand_ins.add(new)
    values = {"source": source_id, "old": old, "new": new, "ids": _ids_under(db, alias, old)}
    values["events"] = list(db.scalars(text(_EVENTS_UNDER_IDS), values))
    db.execute(
        text("UPDATE aliases SET person_id = :new WHERE person_id = :old AND alias = ANY(:ids)"), values
    )
    merged = stored.merged if stored.holder == old else None
    places = db.execute(text("SELECT id, course_id FROM enrolments WHERE person_id = :old"), values).all()
    for enrolment_id, course_id in places:
        adding = """
            INSERT INTO enrolments (course_id, person_id) VALUES (:course, :new)
            ON CONFLICT (course_id, person_id) DO UPDATE SET person_id = :new RETURNING id
        """
        pair = {"old": enrolment_id, "new": db.scalar(text(adding), {"course": course_id, "new": new})}
        _split_enrolment(db, values | pair)
        if merged:
            merging.move_back(db, merging.OF_ENROLMENT, merged["rows"], pair)
        regrouped.enrolment_ids |= set(pair.values())
    if merged:
        merging.move_back(db, merging.OF_PERSON, merged["rows"], {"old": old, "new": new})
        _restore_people(db, old, new, merged)
    memberships.derive_memberships(db, regrouped.enrolment_ids.intersection(_enrolments_of(db, old, new)))
    memberships.delete_unmentioned(db, opt_outs.list_enrolments(db, new))


def _enrolments_of(db: Connection, *person_ids: int) -> list[int]:
    return [each for person_id in person_ids for each in opt_outs.list_enrolments(db, person_id)]


def _ids_under(db: Connection, alias: str, holder: int) -> list[str]:
    """List an alias, and the holder's other aliases that were given to it and not to the holder."""
    statement = "SELECT source_id, alias FROM aliases WHERE person_id = :holder"
    given_to = defaultdict(list)
    for source_id, other in db.execute(text(statement), {"holder": holder}).all():
        given_to[_load_aliases(db, source_id, [other])[other].owner].append(other)
    ids = [alias]
    for each in ids:
        ids += given_to.pop(each, [])
    return ids


def _split_enrolment(db: Connection, values: Mapping[str, Any]) -> None:
    """Move what came under the ids, or with their events, from one enrolment to another."""
    by_event = "event_id = ANY(CAST(:events AS bigint[]))"
    conditions = dict.fromkeys((*_EVENT_FACTS, "snapshots"), by_event)
    conditions |= {"imported_rows": "student = ANY(:ids)", "stated_details": "key = ANY(:ids)"}
    for table, condition in conditions.items():
        moving = f"UPDATE {table} SET enrolment_id = :new WHERE enrolment_id = :old AND {condition}"
        db.execute(text(moving), values)

    signs = [
        f"SELECT occurred_at, enrolment_id FROM {table} WHERE event_id IS NOT NULL" for table in _EVENT_FACTS
    ]
    signs.append("SELECT taken_at, enrolment_id FROM snapshots")
    first_sign = (
        f"(SELECT min(occurred_at) FROM ({' UNION ALL '.join(signs)}) AS signs WHERE enrolment_id = id)"
    )
    db.execute(text(f"UPDATE enrolments SET lms_seen_at = {first_sign} WHERE id = :new"), values)
    statement = f"""
        UPDATE enrolments SET lms_seen_at = {first_sign}
        WHERE id = :old AND lms_seen_at >= (SELECT lms_seen_at FROM enrolments WHERE id = :new)
    """
    db.execute(text(statement), values)


def _restore_people(db: Connection, old: int, new: int, merged: Mapping[str, Any]) -> None:
    """Give two people who were merged their own names and opt-outs again."""
    statement = "UPDATE people SET lms_name = :name, lms_named_at = :named_at WHERE id = :id"
    db.execute(text(statement), {"id": new, "name": merged["name"], "named_at": merged["named_at"]})
    if merged["gave_name"]:
        unnaming = (
            "UPDATE people SET lms_name = NULL, lms_named_at = NULL WHERE id = :id AND lms_name = :name"
        )
        db.execute(text(unnaming), {"id": old, "name": merged["name"]})
    # An opt-out that came while they were one could be either's, and so holds for both.
    if merged["opted_out"] != merged["owner_opted_out"]:
        opt_outs.opt_back_in(db, old if merged["opted_out"] else new)
    # A link or a launch of either now stands for the owner, so they must open Recourse again.
    db.execute(text("DELETE FROM page_links WHERE person_id = :id"), {"id": old})
    for table in ("lti_members", "standings"):
        launched = "event_id < 0" if table == "standings" else "true"
        theirs = "enrolment_id IN (SELECT id FROM enrolments WHERE person_id = :id)"
        db.execute(text(f"DELETE FROM {table} WHERE {theirs} AND {launched}"), {"id": old})
