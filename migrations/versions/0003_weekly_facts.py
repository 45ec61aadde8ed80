"""Store weekly reasons, plans and groups as facts, where they were English sentences.

A sentence that is not recognised is kept, and is shown as it was written.
"""

import re
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Facts = dict[str, Any]

_BATCH = 10_000
_RECENT_REVIEWS = 8  # among which a course's last announced review is looked for

_AMOUNT = r"(?P<value>\d\.\d|\d{1,3}(?:,\d{3})*)"
_CLASS = r" \(class: (?P<usual>\d+(?:\.\d)?|\d{1,3}(?:,\d{3})+)\)"
_SHARE, _CLASS_SHARE = r"(?P<value>\d+)%", r" \(class: (?P<usual>\d+)%\)"
_REASONS = {
    kind: re.compile(pattern, re.DOTALL | re.ASCII)
    for kind, pattern in {
        "never_active": "No activity since the course began",
        "absent": f"No activity for {_AMOUNT} days?",
        "recently_active": "Active in the last two days",
        "missing_work": r"Missing (?P<value>\d+) of (?P<out_of>\d{1,3}(?:,\d{3})*) assessments?",
        "no_missing_work": "No work missing",
        "hands_in_late": f"Hands work in {_AMOUNT} days? after most",
        "hands_in_early": f"Hands work in {_AMOUNT} days? before most",
        "average_mark": f"Average mark {_SHARE}{_CLASS_SHARE}",
        "latest_mark": f"Latest mark {_SHARE}{_CLASS_SHARE}",
        "accuracy": f"{_SHARE} of answers right{_CLASS_SHARE}",
        "active_days": f"Active on {_AMOUNT} days? so far{_CLASS}",
        "weekly_days": f"Active on {_AMOUNT} days? a week lately{_CLASS}",
        "weekly_actions": f"{_AMOUNT} actions? a week lately{_CLASS}",
        "weekly_activity": f"{_AMOUNT} (?P<noun>.+?)s? a week lately{_CLASS}",
        "nothing_stands_out": "No one thing stands out",
    }.items()
}
_PERCENTAGES = ("average_mark", "latest_mark", "accuracy")
_COUNTERPOINTS = {"In their favour": "in_favour", "Against that": "against"}
_ACTIVITY_BY_NOUN = {
    "answer": "questions",
    "assignment action": "assign",
    "book view": "book",
    "external quiz action": "externalquiz",
    "forum visit": "forum",
    "glossary look-up": "glossary",
    "live session visit": "oucollaborate",
    "course text view": "oucontent",
    "wiki visit": "ouwiki",
    "page view": "page",
    "file view": "resource",
    "link visit": "url",
}
_GROUP_KINDS = {
    "Active but missing work": "active_missing_work",
    "Active but scoring low": "active_scoring_low",
    "Doing little": "doing_little",
    "Never started": "never_started",
    "Only just keeping up": "only_just_keeping_up",
    "Quiet and missing work": "quiet_missing_work",
    "Quiet and scoring low": "quiet_scoring_low",
    "Slowing down": "slowing_down",
    "Stopped logging in": "stopped",
    "Missing work": "missing_work",
    "Failing assessments": "failing_assessments",
    "Getting most questions wrong": "mostly_wrong",
}
_REMEDIES = {
    "Get in touch, and ask what would help them start again.": "recency",
    "Ask for the missed work, and agree a date for it.": "missing",
    "Go through the marked work with them before the next assessment.": "marks",
    "Go through their wrong answers with them.": "accuracy",
}
_OUT_OF_REACH = "No plan within reach is expected to be enough. "
_NO_REMEDY = "Ask what is in the way."
_GET_IN_TOUCH = "Get in touch first, since they have stopped coming. Then ask this:"
_FEEDBACK = "Go over the feedback on marked work, and ask about anything that is unclear."
_WORK = re.compile(r"Hand in (the next assessment on time(, aiming for at least \d+%)?|any missed work)\.")
_PACE = re.compile(
    r"For the next (?:week|(?P<weeks>\d) weeks), .+ a week(?:, spread over (?P<days>\d) days)?\.", re.DOTALL
)
_CONCEPT_TASK = re.compile(r"Go over (.*), then try its questions again\.", re.DOTALL)
# Facts leave out the fields that hold their default.
_PLAN_DEFAULTS = {
    "minimums": {},
    "catch_up": False,
    "hand_in": False,
    "mark": None,
    "concepts": [],
    "within_reach": True,
}


def upgrade() -> None:
    db = op.get_bind()
    _convert_digest_fingerprints(db)  # first, since it reads the sentences
    _convert_groups(db)
    _convert_risks(db)
    # It was a hash of the sentences. A review is now compared with the stored facts themselves.
    op.drop_column("reviews", "digest")


def reason_facts(sentence: str) -> Facts:
    label, _, clause = sentence.partition(": ")
    counterpoint = _COUNTERPOINTS.get(label)
    facts = _parse_reason(clause[:1].upper() + clause[1:] if counterpoint else sentence)
    if facts is None:
        return {"kind": "as_written", "written": sentence}
    return facts | {"counterpoint": counterpoint} if counterpoint else facts


def _parse_reason(sentence: str) -> Facts | None:
    for kind, pattern in _REASONS.items():
        if not (match := pattern.fullmatch(sentence)):
            continue
        facts: Facts = {"kind": kind}
        for name, text in match.groupdict().items():
            if name != "noun":
                number = float(text) if "." in text else int(text.replace(",", ""))
                facts[name] = number / 100 if kind in _PERCENTAGES else number
            elif text in _ACTIVITY_BY_NOUN or text.endswith(" action"):
                facts["activity"] = _ACTIVITY_BY_NOUN.get(text, text.removesuffix(" action"))
            else:
                return None
        return facts
    return None


def plan_facts(plan: Facts) -> Facts:
    facts = {
        name: plan[name] for name, default in _PLAN_DEFAULTS.items() if plan.get(name, default) != default
    }
    sentence, tasks = plan["sentence"], plan.get("tasks", [])
    without_concepts = _strip_concepts(sentence, tasks, len(facts.get("concepts", ())))
    parsed = _parse_advice(*without_concepts, facts) if without_concepts else None
    if parsed is None:
        parsed = {"written_sentence": sentence} | ({"written_tasks": tasks} if tasks else {})
    return facts | parsed


def _strip_concepts(sentence: str, tasks: list[str], count: int) -> tuple[str, list[str]] | None:
    """Take the advice on `count` concepts off the end of a plan. Their keys are stored already."""
    if not count:
        return sentence, tasks
    names = [match[1] for task in tasks[-count:] if (match := _CONCEPT_TASK.fullmatch(task))]
    if any(" and " in name or ", " in name for name in names):
        listed = "; ".join(names)
    else:
        listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    if len(names) != count or not sentence.endswith(ending := f"Go over {listed}."):
        return None
    return sentence.removesuffix(ending).removesuffix(" "), tasks[:-count]


def _parse_advice(sentence: str, tasks: list[str], known: Facts) -> Facts | None:
    """Find the facts that only a plan's sentences hold, or None if they are not recognised."""
    advice = sentence.removeprefix(_OUT_OF_REACH)
    if advice in _REMEDIES:
        return {"remedy": _REMEDIES[advice]}
    if "within_reach" in known:
        return {} if advice == _NO_REMEDY else None
    facts: Facts = {}
    if sentence == " ".join([_GET_IN_TOUCH, *tasks]):
        facts["get_in_touch"] = True
    elif sentence != " ".join(tasks):
        return None
    for task in tasks:
        if task == _FEEDBACK:
            facts["go_over_feedback"] = True
        elif pace := _PACE.fullmatch(task):
            facts["weeks"] = int(pace["weeks"] or 1)
            if pace["days"]:
                facts["days"] = int(pace["days"])
        elif not _WORK.fullmatch(task):
            return None
    return facts if ("weeks" in facts) == ("minimums" in known) else None


def group_facts(group: Facts) -> Facts:
    facts = {name: value for name, value in group.items() if name not in ("name", "profile")}
    facts["profile_facts"] = [reason_facts(sentence) for sentence in group["profile"]]
    facts["plan"] = plan_facts(group["plan"])
    if group.get("first_step"):
        facts["first_step"] = plan_facts(group["first_step"])
    name, concepts = group["name"], facts["plan"].get("concepts")
    if name in _GROUP_KINDS:
        return facts | {"kind": _GROUP_KINDS[name]}
    if name.startswith("Stuck on ") and concepts:  # its plan starts with the concept that it is named after
        return facts | {"kind": "stuck_on_concept", "concept": concepts[0]}
    return facts | {"kind": "as_written", "written_name": name}


def _convert_groups(db: sa.Connection) -> None:
    update = """
        UPDATE review_groups g SET details = CAST(new.details AS json)
        FROM unnest(CAST(:reviews AS bigint[]), CAST(:numbers AS integer[]), CAST(:details AS text[]))
            AS new (review_id, number, details)
        WHERE (g.review_id, g.number) = (new.review_id, new.number)
    """
    stored = sa.text("SELECT review_id, number, details FROM review_groups")
    for rows in db.execute(stored.execution_options(yield_per=_BATCH)).partitions(_BATCH):
        reviews, numbers, groups = map(list, zip(*rows, strict=True))
        details = [orjson.dumps(group_facts(group)).decode() for group in groups]
        db.execute(sa.text(update), {"reviews": reviews, "numbers": numbers, "details": details})


def _convert_risks(db: sa.Connection) -> None:
    """Parse each distinct sentence and plan once, then rewrite the table in one pass."""
    _fill_lookup(db, "reason_lookup", "SELECT DISTINCT unnest(reasons) FROM risks", reason_facts)
    plans = "SELECT DISTINCT CAST(plan AS text) FROM risks WHERE plan IS NOT NULL"
    _fill_lookup(db, "plan_lookup", plans, lambda stored: plan_facts(orjson.loads(stored)))
    # The USING clause of ALTER COLUMN may call a function, but may not hold a subquery.
    op.execute("""
        CREATE FUNCTION pg_temp.reason_facts(sentences text[]) RETURNS json LANGUAGE sql STABLE AS $$
            SELECT to_json(ARRAY(SELECT (SELECT facts FROM reason_lookup WHERE stored = sentence)
                FROM unnest(sentences) WITH ORDINALITY AS own (sentence, place) ORDER BY place)) $$;
        CREATE FUNCTION pg_temp.plan_facts(plan json) RETURNS json LANGUAGE sql STABLE STRICT AS $$
            SELECT facts FROM plan_lookup WHERE stored = CAST(plan AS text) $$;
        ALTER TABLE risks
            ALTER COLUMN reasons TYPE json USING pg_temp.reason_facts(reasons),
            ALTER COLUMN plan TYPE json USING pg_temp.plan_facts(plan);
        DROP FUNCTION pg_temp.reason_facts(text[]), pg_temp.plan_facts(json);
        DROP TABLE reason_lookup, plan_lookup
    """)


def _fill_lookup(db: sa.Connection, table: str, query: str, parse: Callable[[str], Facts]) -> None:
    op.execute(f"CREATE TEMPORARY TABLE {table} (stored text, facts json)")
    insert = f"""
        INSERT INTO {table} SELECT stored, CAST(facts AS json)
        FROM unnest(CAST(:stored AS text[]), CAST(:facts AS text[])) AS new (stored, facts)
    """
    for texts in db.scalars(sa.text(query).execution_options(yield_per=_BATCH)).partitions(_BATCH):
        facts = [orjson.dumps(parse(text)).decode() for text in texts]
        db.execute(sa.text(insert), {"stored": list(texts), "facts": facts})
    op.execute(f"CREATE INDEX ON {table} USING hash (stored); ANALYZE {table}")


def _convert_digest_fingerprints(db: sa.Connection) -> None:
    """Fingerprint each course's last announced review by its facts, so that the same plans are no news."""
    recent = "SELECT id FROM reviews WHERE course_id = :course ORDER BY as_of DESC LIMIT :most"
    announced = "SELECT course_id, groups_fingerprint FROM digests WHERE groups_fingerprint IS NOT NULL"
    for course_id, fingerprint in db.execute(sa.text(announced)).all():
        for review_id in db.scalars(sa.text(recent), {"course": course_id, "most": _RECENT_REVIEWS}).all():
            plans = _announced_plans(db, review_id)
            if _fingerprint(plans, lambda plan: plan["sentence"]) == fingerprint:
                db.execute(
                    sa.text("UPDATE digests SET groups_fingerprint = :new WHERE course_id = :course"),
                    {"course": course_id, "new": _fingerprint(plans, plan_facts)},
                )
                break


def _announced_plans(db: sa.Connection, review_id: int) -> list[Any]:
    """Read a review's groups and single students, each with its plan, without those added in mid-week."""
    groups = """
        SELECT ARRAY(
            SELECT enrolment_id FROM risks
            WHERE review_id = :review AND group_number = number AND added_on IS NULL ORDER BY 1
        ), details->'plan' FROM review_groups WHERE review_id = :review ORDER BY 1
    """
    singles = """
        SELECT enrolment_id, plan FROM risks
        WHERE review_id = :review AND added_on IS NULL AND plan->>'within_reach' = 'true' ORDER BY 1
    """
    return [db.execute(sa.text(query), {"review": review_id}).all() for query in (groups, singles)]


def _fingerprint(plans: list[Any], describe: Callable[[Facts], Any]) -> bytes:
    parts = [[(whom, describe(plan)) for whom, plan in rows] for rows in plans]
    return blake2b(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS), digest_size=16).digest()
