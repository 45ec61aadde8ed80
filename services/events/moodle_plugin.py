"""Snapshots from Recourse's own Moodle plugin. deploy/moodle/README.md has their format."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from services.core.errors import InputError
from services.core.readings import (
    ALL_TERMS,
    MAX_ATTEMPT_LIMIT,
    YEARS,
    Activity,
    Answered,
    Assessment,
    Description,
    EnrolmentChange,
    Fact,
    QuestionTitle,
    RawEvent,
    Reading,
    Role,
    Scored,
)
from services.core.records import LmsSections
from services.core.snapshots import (
    ENTRY_PREFIX,
    BankQuestion,
    CourseOutline,
    CoursePage,
    Membership,
    OutlinedAssessment,
    OwnTerms,
    Snapshot,
    SnapshotDetails,
    SnapshotKind,
    StudentAccess,
)
from services.core.uploads import fault_in_dates
from services.events import texts
from services.events.values import (
    NO_TIME,
    check_batch,
    dig,
    fingerprint,
    identifier,
    label,
    number,
    to_json,
    web_address,
)

TICK = timedelta(microseconds=1)
FULL_MARKS = 0.999999  # Moodle's own line between right and partly right
RIGHT = frozenset({"gradedright", "mangrright"})
# A question left blank in an attempt that was handed in earns nothing, which Moodle calls giving up.
NOT_RIGHT = frozenset({"gradedpartial", "gradedwrong", "mangrpartial", "mangrwrong", "gaveup", "mangaveup"})
TO_TRY_AGAIN = "todo"
IN_PROGRESS = frozenset({TO_TRY_AGAIN, "complete", "invalid"})
TAKING_PART = frozenset(
    {"answered", "created", "downloaded", "ended", "launched", "reviewed", "started", "submitted", "viewed"}
)
# Other types may keep their answers in their text, in ways that we do not know.
TYPES_WITH_SAFE_TEXT = frozenset(
    """calculated calculatedmulti calculatedsimple ddimageortext ddmarker ddwtos essay gapselect match
    multianswer multichoice numerical ordering randomsamatch shortanswer truefalse""".split()  # noqa: SIM905
)
MATERIAL = frozenset({"book", "folder", "imscp", "lesson", "page", "resource", "url"})


class PluginBatch(NamedTuple):
    site_url: str
    is_past: bool
    events: list[RawEvent]


class _Meaning(NamedTuple):
    facts: tuple[tuple[datetime, Fact], ...] = ()
    descriptions: tuple[Description, ...] = ()
    assessments: tuple[str, ...] = ()
    details: SnapshotDetails | None = None


def split(payload: Any) -> PluginBatch:
    events, url = dig(payload, "events"), web_address(dig(payload, "site", "url"))
    if not isinstance(events, list) or not url:
        raise InputError("The body must have a list of `events`, and the Moodle's address in `site.url`.")
    check_batch(events)
    return PluginBatch(url, payload.get("past") is True, [_to_raw(event) for event in events])


def _to_raw(event: Any) -> RawEvent:
    try:
        time = _version(event["version"])
    except (LookupError, TypeError, ValueError, OverflowError):
        time = NO_TIME
    return RawEvent(time, fingerprint(event), to_json(event))


def read(event: Any) -> Reading:
    reading = Reading()
    try:
        reading.person = None if event["user"] is None else _id(event["user"])
        reading.course, reading.time = _id(event["course"]), _version(event["version"])
        if event["kind"] not in _READERS:
            return reading  # from a later plugin; a replay reads it once Recourse is upgraded
        kind, item, data = SnapshotKind(event["kind"]), int(_id(event["id"])), event["data"]
        if (kind in (SnapshotKind.COURSE, SnapshotKind.QUESTION)) != (reading.person is None):
            return reading.reject("malformed: `user` does not fit the kind of snapshot")
        if data is not None:
            meaning = _READERS[kind](data, item, reading.time)
        elif kind == SnapshotKind.MEMBER:
            meaning = _Meaning(((reading.time, EnrolmentChange(enrolled=False)),))
        else:
            meaning = _Meaning()
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError):
        return reading.reject("malformed: a field of the snapshot is missing or of the wrong type")
    reading.snapshot = Snapshot(kind, item, meaning.assessments, meaning.details)
    reading.facts = tuple(fact for _, fact in meaning.facts)
    reading.fact_times = tuple(time for time, _ in meaning.facts)
    reading.descriptions = meaning.descriptions
    if kind == SnapshotKind.MEMBER:
        reading.person_name = label(dig(data, "name"))
    return reading


def _course(data: Any, _item: int, _now: datetime) -> _Meaning:
    assessed = [module for module in data["modules"] if module["graded"] or module["type"] == "quiz"]
    outlined = tuple(
        OutlinedAssessment(
            _id(module["id"]),
            label(module["name"]),
            bool(data["visible"] and module["visible"]),
            tuple(map(_entry, [*module.get("questions", ()), *module.get("draws", ())])),
        )
        for module in assessed
    )
    described = tuple(
        Assessment(
            outline.key,
            outline.name,
            web_address(module["url"]),
            # Work that is hidden, or earns no grade, is never missing.
            due_at=_optional_time(module["due"]) if module["visible"] and module["graded"] else None,
            opens_at=_optional_time(module["opens"]),
            closes_at=_optional_time(module["closes"]),
            attempts=_limit(module.get("attempts")),
            # What is restricted is visible to some students only.
            visible=None if outline.visible and module["restricted"] else outline.visible,
            blanks=ALL_TERMS,
        )
        for module, outline in zip(assessed, outlined, strict=True)
    )
    timezone = data["timezone"] if data["timezone"] in available_timezones() else "UTC"
    dates = None
    if data["starts"] and data["ends"]:
        # A course that ends at midnight has had its last day.
        moments = _time(data["starts"]), _time(data["ends"]) - TICK
        first, last = (moment.astimezone(ZoneInfo(timezone)).date() for moment in moments)
        dates = None if fault_in_dates(first, last) else (first, last)
    return _Meaning(
        descriptions=described,
        details=CourseOutline(label(data["name"]), dates, timezone, outlined, _pages(data), _language(data)),
    )


def _pages(course: Any) -> tuple[CoursePage, ...]:
    return tuple(
        CoursePage(
            _id(module["id"]),
            name,
            url,
            texts.one_line(module.get("text") or "") or "",
            bool(course["visible"] and module["visible"]),
            bool(module["restricted"]),
        )
        for module in course["modules"]
        if module["type"] in MATERIAL and not module["graded"]
        if (name := label(module["name"])) and (url := web_address(module["url"]))
    )


def _question(data: Any, entry: int, _now: datetime) -> _Meaning:
    if data["type"] == "description":
        return _Meaning()
    key, name = _entry(entry), label(texts.without_answers(data["name"]))
    text = (
        texts.question_text(texts.shown_text(data["text"])) if data["type"] in TYPES_WITH_SAFE_TEXT else None
    )
    categories = tuple(
        title for each in data["categories"] if not each["default"] and (title := label(each["name"]))
    )
    details = BankQuestion(key, name, categories, tuple(map(_id, data["versions"])))
    return _Meaning(descriptions=(QuestionTitle(key, name, text),), details=details)


def _member(data: Any, _item: int, now: datetime) -> _Meaning:
    role: Role | None = "teacher" if data["teaches"] else "student" if data["learns"] else "other"
    if not data["active"] and not data["roles"]:
        role = None  # Moodle takes the roles of someone who leaves, and they are still what they were
    # Moodle's times are whole seconds, and this must come after a snapshot from earlier in that second.
    time = _time(data["left"]) + timedelta(seconds=1) - TICK if data["left"] else now
    groups = read_groups(data)
    return _Meaning(
        ((min(time, now), EnrolmentChange(role, bool(data["active"]))),),
        details=Membership(
            _optional_time(data["joined"]), groups.names, groups.ids, groups.limited, _language(data)
        ),
    )


def _language(data: Any) -> str | None:
    return label(data.get("language"))  # the plugin's first version sends none


def read_groups(data: Any) -> LmsSections:
    """Read a person's groups, which a member's snapshot and a launch state alike."""
    groups = [(label(dig(group, "name")), identifier(dig(group, "id"))) for group in data["groups"]]
    limited = data.get("owngroupsonly")
    return LmsSections(
        tuple(name for name, _key in groups if name),
        tuple(key for _name, key in groups if key),
        None if limited is None else bool(limited),
    )


def _access(data: Any, _item: int, _now: datetime) -> _Meaning:
    terms = tuple(
        OwnTerms(
            _id(each["module"]),
            _optional_time(each["opens"]),
            _optional_time(each["due"]),
            _optional_time(each["closes"]),
            _limit(each.get("attempts")),
            int(each.get("used", 0)),
            bool(each.get("unfinished")),
            bool(each.get("reviewable")),
        )
        for each in (*data["quizzes"], *data["assignments"])
    )
    unavailable, practice = tuple(map(_id, data["unavailable"])), tuple(map(_entry, data["practice"]))
    return _Meaning(details=StudentAccess(unavailable, terms, practice))


def _attempt(data: Any, attempt: int, _now: datetime) -> _Meaning:
    quiz = _id(data["quiz"])
    facts: list[tuple[datetime, Fact]] = [*_answers(data["questions"], attempt, quiz)]
    score = _unmarked(quiz) if data["marks"] is None else _score(quiz, data["marks"], 0, data["max_marks"])
    if data["state"] == "finished" and score:
        facts.append((_time(data["finished"]), score))
    return _Meaning(tuple(facts), assessments=(quiz,))


def _practice(data: Any, _item: int, _now: datetime) -> _Meaning:
    answers = [*_answers(data["questions"], 0, None)]
    return _Meaning((*answers, *((time, Activity("quiz")) for time, _ in answers)))


def _answers(questions: Any, attempt: int, quiz: str | None) -> Iterator[tuple[datetime, Answered]]:
    """Yield an answer for each try. The last one has the question's present mark, whoever gave it."""
    taken = set()
    for question in questions:
        if question["entry"] is None:  # the question itself has been lost from the site
            continue
        key, tries = _entry(question["entry"]), question["tries"]
        for each in tries:
            is_final = each is tries[-1] and question["state"] not in IN_PROGRESS
            correct = _verdict(question["state"]) if is_final else _verdict_of_try(each)
            time = _time(each["time"])
            while (key, time) in taken:  # two tries in one second keep their order
                time += TICK
            taken.add((key, time))
            response = texts.one_line(each["response"] or "")
            yield time, Answered(key, correct, attempt=attempt, quiz=quiz, response=response)


def _verdict(state: str) -> bool | None:
    return True if state in RIGHT else False if state in NOT_RIGHT else None


def _verdict_of_try(one_try: Any) -> bool | None:
    if one_try["raw_fraction"] is not None:
        return float(one_try["raw_fraction"]) >= FULL_MARKS
    return False if one_try["state"] == TO_TRY_AGAIN else _verdict(one_try["state"])


def _grades(data: Any, _item: int, now: datetime) -> _Meaning:
    facts: list[tuple[datetime, Fact]] = []
    described, keys = [], []
    for grade in data["grades"]:
        if grade["type"] == "course" or grade["excluded"]:
            continue
        if grade["module"] and not grade["number"]:
            key = _id(grade["module"])
        else:
            key = f"item-{_id(grade['item'])}"
            described.append(Assessment(key, label(grade["name"])))
        keys.append(key)
        if score := _score(key, grade["grade"], grade["min"], grade["max"]):
            # The latest score stands, so the gradebook's comes just after that of the attempt behind it.
            facts.append(((_optional_time(grade["submitted"] or grade["graded"]) or now) + TICK, score))
    excluded = {_id(grade["module"]) for grade in data["grades"] if grade["module"] and grade["excluded"]}
    latest = {_id(each["module"]): _time(each["time"]) for each in data["hand_ins"]}
    facts += [(time, _unmarked(key)) for key, time in latest.items() if key not in {*keys, *excluded}]
    total = next((grade for grade in data["grades"] if grade["type"] == "course"), None)
    if data["completed"]:
        facts.append((_time(data["completed"]), EnrolmentChange(result="pass")))
    elif data["course_ended"] and total and total["pass"]:
        passed = total["grade"] >= total["pass"]
        facts.append((_time(data["course_ended"]), EnrolmentChange(result="pass" if passed else "fail")))
    return _Meaning(tuple(facts), tuple(described), tuple(keys))


def _score(assessment: str, marks: Any, least: Any, most: Any) -> Scored | None:
    """Read a score. Certainty-based marks can fall outside the range, and then count as its ends."""
    marks, least, most = number(marks), number(least), number(most)
    if marks is None or least is None or most is None or most <= least:
        return None
    return Scored(assessment, min(max(marks, least), most) - least, most - least)


def _unmarked(assessment: str) -> Scored:
    """Record work that is in, so that it is not taken for missing while it waits for its mark."""
    return Scored(assessment, None, 1)


def _activity(data: Any, _day: int, _now: datetime) -> _Meaning:
    visits = set()
    for time, component, target, action in data["log"]:
        if component.startswith("mod_") and action in TAKING_PART:
            visits.add((_time(time), Activity(label(component.removeprefix("mod_")) or "navigation")))
        elif component == "core" and target in ("course", "section") and action == "viewed":
            visits.add((_time(time), Activity("navigation")))
    return _Meaning(tuple(sorted(visits)))


_READERS: dict[str, Callable[[Any, int, datetime], _Meaning]] = {
    SnapshotKind.COURSE: _course,
    SnapshotKind.QUESTION: _question,
    SnapshotKind.MEMBER: _member,
    SnapshotKind.ACCESS: _access,
    SnapshotKind.ATTEMPT: _attempt,
    SnapshotKind.PRACTICE: _practice,
    SnapshotKind.GRADES: _grades,
    SnapshotKind.ACTIVITY: _activity,
}


def _id(value: Any) -> str:
    if type(value) is not int or not 0 <= value < 2**63:
        raise ValueError(value)
    return str(value)


def _entry(value: Any) -> str:
    return ENTRY_PREFIX + _id(value)


def _limit(attempts: Any) -> int | None:
    return min(int(_id(attempts)), MAX_ATTEMPT_LIMIT) if attempts else None


def _version(microseconds: Any) -> datetime:
    time = NO_TIME + int(_id(microseconds)) * TICK
    if time.year not in YEARS:
        raise ValueError(microseconds)
    return time


def _time(seconds: Any) -> datetime:
    return _version(int(_id(seconds)) * 10**6)


def _optional_time(seconds: Any) -> datetime | None:
    """Read a date that people set. One beyond the years that we store is as good as none."""
    try:
        return _time(seconds)
    except (ValueError, OverflowError):
        return None
