"""Making two records of one person into one, losing nothing that either holds."""

from collections.abc import Mapping

from sqlalchemy import Connection, text

from services.store.inbound import facts

# Each column that moves, with the columns in which a row equals one that is already there.
OF_ENROLMENT = {
    "plans.enrolment_id": None,
    "dropped_steps.enrolment_id": "concept",
    "notes.enrolment_id": "key",
    "risks.enrolment_id": "review_id",
    "lti_members.enrolment_id": "true",
    "snapshots.enrolment_id": "kind, item",
}
OF_PERSON = {
    "aliases.person_id": None,
    "enrolments.person_id": None,
    "page_links.person_id": None,
    "plan_actions.teacher_id": None,
    "notes.teacher_id": None,
    "digest_choices.person_id": "course_id",
    "deliveries.person_id": "course_id, key, channel_id",
    "audit_log.actor_id": None,
    "audit_log.student_id": None,
}


def merge_people(db: Connection, old: int, new: int) -> set[int]:
    """Give `new` all that `old` has, and delete `old`. Returns the enrolments of `new`."""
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
        WITH gone AS (DELETE FROM people WHERE id = :old RETURNING name)
        UPDATE people SET name = gone.name FROM gone WHERE id = :new AND people.name IS NULL
    """
    db.execute(text(statement), ids)
    return kept


def _merge_enrolments(db: Connection, old: int, new: int) -> None:
    ids = {"old": old, "new": new}
    facts.copy_facts(db, old, new)
    # A target has one open plan. The other closes with its record, and passes on its verdict.
    statement = """
        WITH closed AS (
            UPDATE plans SET state = 'unconfirmed', closed_at = now()
            WHERE enrolment_id = :old AND state = 'open'
                AND target IN (SELECT target FROM plans WHERE enrolment_id = :new AND state = 'open')
            RETURNING target, verdict, set_aside_until
        )
        UPDATE plans SET verdict = closed.verdict, set_aside_until = closed.set_aside_until FROM closed
        WHERE enrolment_id = :new AND state = 'open' AND plans.target = closed.target
            AND plans.verdict IS NULL
    """
    db.execute(text(statement), ids)
    _move(db, OF_ENROLMENT, ids)
    statement = """
        WITH gone AS (DELETE FROM enrolments WHERE id = :old RETURNING *)
        UPDATE enrolments e SET joined_at = least(e.joined_at, gone.joined_at),
            roster_name = coalesce(e.roster_name, gone.roster_name), confirmed = e.confirmed OR gone.confirmed
        FROM gone WHERE e.id = :new
    """
    db.execute(text(statement), ids)


def _move(db: Connection, columns: Mapping[str, str | None], ids: Mapping[str, int]) -> None:
    for name, same in columns.items():
        table, column = name.split(".")
        unless = f"AND ({same}) NOT IN (SELECT {same} FROM {table} WHERE {column} = :new)" if same else ""
        db.execute(text(f"UPDATE {table} SET {column} = :new WHERE {column} = :old {unless}"), ids)
