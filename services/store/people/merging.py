"""Making two records of one person into one, losing nothing that either holds."""

from collections.abc import Mapping, Sequence

import orjson
from sqlalchemy import Connection, text

from services.store.inbound import facts
from services.store.people import opt_outs
from services.store.tables import metadata

# Each column that moves, with the columns in which a row equals one that is already there.
OF_ENROLMENT = {
    "plans.enrolment_id": None,
    "dropped_steps.enrolment_id": "concept",
    "notes.enrolment_id": "key",
    "replies.enrolment_id": None,
    "private_notes.enrolment_id": None,
    "referrals.enrolment_id": None,
    "risks.enrolment_id": "review_id",
    "pilot_arms.enrolment_id": "true",
    "lti_members.enrolment_id": "true",
    "fetch_prompts.enrolment_id": "true",
    "snapshots.enrolment_id": "kind, item",
    "replaced_scores.enrolment_id": None,
    "imported_rows.enrolment_id": None,
    "stated_details.enrolment_id": None,
}
OF_PERSON = {
    "aliases.person_id": None,
    "enrolments.person_id": None,
    "page_links.person_id": None,
    "plan_actions.teacher_id": None,
    "notes.teacher_id": None,
    "private_notes.teacher_id": None,
    "referrals.teacher_id": None,
    "imports.teacher_id": None,
    "digest_choices.person_id": "course_id",
    "deliveries.person_id": "course_id, key, channel_id",
    "audit_log.actor_id": None,
    "audit_log.student_id": None,
}


def merge_people(db: Connection, old: int, new: int) -> set[int]:
    """Give `new` all that `old` has, and delete `old`. Returns the enrolments of `new`, to derive again."""
    # Of two enrolments in one course, the one with more answers stays: its plans will change least.
    statement = """
        SELECT array_agg(id ORDER BY (SELECT count(*) FROM answers WHERE enrolment_id = id) DESC, id)
        FROM enrolments WHERE person_id IN (:old, :new) GROUP BY course_id
    """
    ids, kept = {"old": old, "new": new}, set()
    for keep, *others in db.scalars(text(statement), ids).all():
        for other in others:
            _merge_enrolments(db, other, keep)
        kept.add(keep)
    _move(db, OF_PERSON, ids)
    statement = """
        WITH gone AS (DELETE FROM people WHERE id = :old RETURNING *)
        UPDATE people SET lms_name = coalesce(people.lms_name, gone.lms_name),
            name = coalesce(people.name, gone.name),
            opted_out_at = least(people.opted_out_at, gone.opted_out_at)
        FROM gone WHERE people.id = :new
    """
    db.execute(text(statement), ids)
    if opt_outs.has_opted_out(db, new):
        opt_outs.opt_out(db, new)  # the other record may have brought plans
    return kept


def _merge_enrolments(db: Connection, old: int, new: int) -> None:
    ids = {"old": old, "new": new}
    facts.copy_facts(db, old, new)
    _merge_open_plans(db, ids)
    _drop_later_draw(db, ids)
    _move(db, OF_ENROLMENT, ids)
    statement = """
        WITH gone AS (DELETE FROM enrolments WHERE id = :old RETURNING *)
        UPDATE enrolments e SET lms_seen_at = least(e.lms_seen_at, gone.lms_seen_at),
            lms_sections = coalesce(nullif(e.lms_sections, '{}'), gone.lms_sections),
            lms_section_ids = coalesce(nullif(e.lms_section_ids, '{}'), gone.lms_section_ids),
            lms_language = coalesce(e.lms_language, gone.lms_language),
            own_sections_only = e.own_sections_only OR gone.own_sections_only
        FROM gone WHERE e.id = :new
    """
    db.execute(text(statement), ids)


def _merge_open_plans(db: Connection, ids: Mapping[str, int]) -> None:
    """Pass on verdicts, and close duplicates: a target has at most one assigned plan and one unassigned."""
    statement = """
        UPDATE plans kept SET verdict = other.verdict, earlier_verdict = other.earlier_verdict,
            set_aside_until = other.set_aside_until
        FROM plans other
        WHERE (kept.enrolment_id, kept.state, other.enrolment_id, other.state) = (:new, 'open', :old, 'open')
            AND kept.target = other.target AND kept.verdict IS NULL AND other.verdict IS NOT NULL
    """
    db.execute(text(statement), ids)
    statement = """
        UPDATE plans SET state = 'unconfirmed', closed_at = now()
        WHERE enrolment_id = :old AND state = 'open' AND (target, assigned_at IS NULL) IN (
            SELECT target, assigned_at IS NULL FROM plans WHERE enrolment_id = :new AND state = 'open')
    """
    db.execute(text(statement), ids)


def _drop_later_draw(db: Connection, ids: Mapping[str, int]) -> None:
    """Leave one arm of a pilot: the first that was drawn. Which record stays can depend on the arm."""
    statement = """
        DELETE FROM pilot_arms WHERE enrolment_id = (
            SELECT enrolment_id FROM pilot_arms WHERE enrolment_id IN (:old, :new)
            ORDER BY drawn_at, enrolment_id OFFSET 1)
    """
    db.execute(text(statement), ids)


def _move(db: Connection, columns: Mapping[str, str | None], ids: Mapping[str, int]) -> None:
    for name, same in columns.items():
        table, column = name.split(".")
        unless = f"AND ({same}) NOT IN (SELECT {same} FROM {table} WHERE {column} = :new)" if same else ""
        db.execute(text(f"UPDATE {table} SET {column} = :new WHERE {column} = :old {unless}"), ids)


def describe_merge(db: Connection, old: int, new: int) -> str:
    """Write down, as JSON, what `old` has that its ids would not show to be theirs once they are merged."""
    statement = """
        SELECT old.lms_name AS name, old.lms_named_at AS named_at, new.lms_name IS NULL AS gave_name,
            old.opted_out_at IS NOT NULL AS opted_out, new.opted_out_at IS NOT NULL AS owner_opted_out
        FROM people old, people new WHERE old.id = :old AND new.id = :new
    """
    described = db.execute(text(statement), {"old": old, "new": new}).one()._asdict()
    owners = dict.fromkeys(OF_PERSON, ":old")
    owners |= dict.fromkeys(OF_ENROLMENT, "SELECT id FROM enrolments WHERE person_id = :old")
    listings = " UNION ALL ".join(
        f"SELECT '{name}', array_agg(id) FROM {table} WHERE {column} IN ({theirs})"
        for name, theirs in owners.items()
        for table, column in [name.split(".")]
        if "id" in metadata.tables[table].c and table != "enrolments"
    )
    rows = {name: ids for name, ids in db.execute(text(listings), {"old": old}) if ids}
    return orjson.dumps(described | {"rows": rows}).decode()


def move_back(
    db: Connection,
    columns: Mapping[str, str | None],
    rows: Mapping[str, Sequence[int]],
    ids: Mapping[str, int],
) -> None:
    """Move the rows that `describe_merge` listed for these columns from one owner to another."""
    for name in columns.keys() & rows.keys():
        table, column = name.split(".")
        listed = "id = ANY(CAST(:rows AS bigint[]))"
        statement = f"UPDATE {table} SET {column} = :new WHERE {column} = :old AND {listed}"
        db.execute(text(statement), {**ids, "rows": rows[name]})
