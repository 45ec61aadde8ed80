"""Caliper 1.1 and 1.2, with the liberties that Canvas and Open edX take."""

import re
from typing import Any

from services.core.errors import InputError, TooLargeError
from services.core.readings import (
    Activity,
    Answered,
    Assessment,
    EnrolmentChange,
    QuestionTitle,
    RawEvent,
    Reading,
    Role,
    Scored,
)
from services.events import canvas, openedx
from services.events.texts import sent_text
from services.events.values import (
    NO_TIME,
    attempt_limit,
    check_batch,
    dig,
    fingerprint,
    identifier,
    label,
    listed,
    moment,
    number,
    ordinal,
    page_address,
    to_json,
    to_stored_json,
    truth,
)

VERSIONS = ("http://purl.imsglobal.org/ctx/caliper/v1p1", "http://purl.imsglobal.org/ctx/caliper/v1p2")
MAX_ENTITY_BYTES = 16_000  # an entity is copied into every grade that refers to it
CANVAS = "com.instructure.canvas"
CANVAS_ID = re.compile(r"urn:instructure:canvas:\w+:(\d+)")
CANVAS_ASSIGNMENT = "urn:instructure:canvas:assignment:"
OPENEDX_USER = re.compile(r"/user/([0-9a-f-]{36})$")
TEACHING = ("Instructor", "TeachingAssistant")
STANDINGS = {
    "Activated": EnrolmentChange(enrolled=True),
    "Deactivated": EnrolmentChange(enrolled=False),
    "Completed": EnrolmentChange(result="pass"),
}
VISIBILITIES = {
    "Activated": True,
    "Published": True,
    "Deactivated": False,
    "Unpublished": False,
    "Deleted": False,
}
ACTIVITY_TYPES = {
    ("AssessmentEvent", "Started"): "quiz",
    ("AssessmentEvent", "Submitted"): "quiz",
    ("AssessmentItemEvent", "Completed"): "quiz",
    ("AssignableEvent", "Submitted"): "assign",
    ("MediaEvent", "Resumed"): "video",
    ("MediaEvent", "Started"): "video",
    ("MessageEvent", "Posted"): "forum",
    ("NavigationEvent", "NavigatedTo"): "navigation",
    ("ThreadEvent", "Created"): "forum",
    ("ToolLaunchEvent", "Launched"): "lti",
    ("ToolUseEvent", "Used"): "lti",
    ("ViewEvent", "Viewed"): "resource",
}
RESOURCE_TYPES = {"Document": "resource", "Forum": "forum", "Page": "page", "VideoObject": "video"}


class UnsupportedVersionError(InputError):
    """The envelope is sound, but of a Caliper version that we do not read."""


def split(payload: Any) -> list[Any]:
    """The events and entities of one envelope, or of Open edX's array of envelopes."""
    items: list[Any] = []
    for envelope in payload if isinstance(payload, list) else [payload]:
        data, version = dig(envelope, "data"), dig(envelope, "dataVersion")
        if not isinstance(data, list) or not isinstance(version, str):
            raise InputError(
                "A Caliper envelope needs `dataVersion` and a `data` array. xAPI goes to /statements."
            )
        if version.rstrip("/") not in VERSIONS:
            raise UnsupportedVersionError(f"`dataVersion` must be {' or '.join(VERSIONS)}.")
        items += data
    check_batch(items)
    described = {_iri(item): item for item in items if isinstance(item, dict) and "action" not in item}
    described.pop(None, None)
    return [_with_entities(item, described) if dig(item, "action") == "Graded" else item for item in items]


def _with_entities(item: Any, described: dict[str | None, Any]) -> Any:
    """Copy into a grade what its envelope says about its IRIs, since each event is stored alone."""

    def resolve(value: Any) -> Any:
        entity = described.get(value, value) if isinstance(value, str) else value
        if entity is not value and len(to_json(entity)) > MAX_ENTITY_BYTES:
            raise TooLargeError(f"An entity that a grade refers to is over {MAX_ENTITY_BYTES:,} bytes.")
        return entity

    attempt = resolve(item.get("object"))
    if isinstance(attempt, dict) and "assignable" in attempt:
        attempt = attempt | {"assignable": resolve(attempt["assignable"])}
    return item | {"object": attempt, "generated": resolve(item.get("generated"))}


def to_raw(item: Any) -> RawEvent:
    time = moment(dig(item, "eventTime"))
    if not time:
        return RawEvent(NO_TIME, fingerprint(item), to_stored_json(item))
    said = [_iri(item.get(key)) for key in ("action", "actor", "object", "group")]
    return RawEvent(time, fingerprint(_event_id(item), said, _marks(item)), to_stored_json(item))


def read(item: Any) -> Reading:
    kind, action = identifier(dig(item, "type")), identifier(dig(item, "action"))
    if kind and not kind.endswith("Event"):  # an entity
        return Reading(person=entity_id(item) if kind == "Person" else None)
    actor, target = dig(item, "actor"), dig(item, "object")
    reading = Reading(
        _event_id(item), moment(dig(item, "eventTime")), user_id(item, actor), label(dig(actor, "name"))
    )
    if not kind or not action:
        return reading.reject("malformed: a Caliper event needs a type and an action")
    reading.course, reading.course_name = _course(item), label(dig(item, "group", "name"))
    details = dig(target, "extensions", CANVAS)
    if action == "Graded":
        reading = _grade(item, reading)
    elif ":enrollment:" in (_iri(target) or "") and dig(details, "user_id"):
        reading.person = user_id(item, details["user_id"])
        reading.person_name = label(details.get("user_name"))
        reading.facts = (canvas.standing(details, entity_id(target)),)
    elif action in STANDINGS and entity_id(target) and entity_id(target) == reading.course:
        reading.facts = (STANDINGS[action],)
    elif activity := ACTIVITY_TYPES.get((kind, action)):
        if dig(details, "asset_type"):
            activity = canvas.activity_type(details)
        elif activity in ("navigation", "resource"):
            activity = RESOURCE_TYPES.get(str(dig(target, "type")), activity)
        role = _staff_role(item)
        # Canvas also reports its account, group and user pages, and its visitors as software.
        if (reading.course or not details) and dig(actor, "type") != "SoftwareApplication":
            reading.facts = (EnrolmentChange(role=role) if role else Activity(activity),)
    if action != "Graded" and reading.course and reading.time and _is_assessment(target):
        reading.descriptions = (_announced(item, action, reading.course),)
    reading.prompts_fetch = action in ("Graded", "Submitted") or bool(reading.descriptions)
    return reading.checked()


def _is_assessment(entity: Any) -> bool:
    iri = _iri(entity) or ""
    return bool(iri) and (dig(entity, "type") == "Assessment" or iri.startswith(CANVAS_ASSIGNMENT))


def _assessment(entity: Any) -> Assessment:
    """Read what an entity says of itself. It opens at the last of the times that it must wait for."""
    starts = [moment(dig(entity, field)) for field in ("dateToActivate", "dateToShow", "dateToStartOn")]
    details, limit = dig(entity, "extensions", CANVAS), dig(entity, "maxAttempts")
    return Assessment(
        entity_id(entity) or "",
        label(dig(entity, "name")),
        page_address(_iri(entity)),
        opens_at=max(filter(None, starts), default=None),
        closes_at=moment(dig(details, "lock_at")),
        attempts=attempt_limit(limit),
        visible=canvas.VISIBILITIES.get(identifier(dig(details, "workflow_state"))),
        blanks=frozenset({"attempts"} if number(limit) is not None else ()),
    )


def _announced(item: Any, action: str, course: str) -> Assessment:
    """Read what an event says of the assessment that is its object."""
    said = _assessment(item["object"])
    if host := dig(item, "extensions", CANVAS, "hostname"):
        said = said._replace(url=canvas.assignment_address(host, course, said.assessment))
        if action in ("Created", "Modified"):  # these leave out the times that it does not have
            said = said._replace(blanks=said.blanks | {"opens_at", "closes_at"})
    return said._replace(visible=VISIBILITIES.get(action, said.visible))


def _iri(entity: Any) -> str | None:
    return identifier(entity.get("id") if isinstance(entity, dict) else entity)


def entity_id(entity: Any) -> str | None:
    """The id that an administrator sees, where the IRI is in a form that we know."""
    iri = _iri(entity)
    if not iri:
        return None
    if found := CANVAS_ID.match(iri):
        return canvas.local_id(found[1])
    if found := openedx.BLOCK.search(iri) or openedx.COURSE.search(iri) or OPENEDX_USER.search(iri):
        return found[1]
    return iri


def user_id(item: Any, entity: Any) -> str | None:
    """Read the id of someone whom an event names. A Canvas user from another shard keeps the global id."""
    if found := CANVAS_ID.match(_iri(entity) or ""):
        return canvas.local_id(found[1], canvas_home(item))
    return entity_id(entity)


def canvas_home(item: Any) -> str | None:
    """Return a global id on the shard of a Canvas event's site: that of the course or group it is in."""
    found = CANVAS_ID.match(_iri(dig(item, "group")) or "")
    return found[1] if found else None


def _event_id(item: Any) -> str | None:
    """Open edX draws a new id each time it sends an event."""
    return None if dig(item, "extensions", "transformerVersion") else identifier(dig(item, "id"))


def _field(entity: Any, name: str) -> Any:
    return dig(entity, name) or dig(entity, "extensions", name)


def _course(item: Any) -> str | None:
    target = item.get("object")
    for entity in (item.get("group"), dig(item, "membership", "organization")):
        iri = _iri(entity)
        if iri and (":course:" in iri or not CANVAS_ID.match(iri)):
            return entity_id(entity)
    for entity in (target, _field(target, "isPartOf")):
        if dig(entity, "type") in ("CourseOffering", "CourseSection") or ":course:" in (_iri(entity) or ""):
            return entity_id(entity)
    return None


def _staff_role(item: Any) -> Role | None:
    roles = [str(role) for role in listed(dig(item, "membership", "roles"))]
    if any(teaching in role for role in roles for teaching in TEACHING):
        return "teacher"
    return "other" if roles and not any("Learner" in role or "Member" in role for role in roles) else None


def _marks(item: Any) -> tuple[float | None, float | None, bool | None]:
    score = dig(item, "generated", "score") or dig(item, "generated")
    given, top = number(dig(score, "scoreGiven")), number(dig(score, "maxScore"))
    return given, top, truth(dig(score, "extensions", "success"))


def _grade(item: Any, reading: Reading) -> Reading:
    attempts = (item.get("object"), dig(item, "generated", "attempt"))
    attempt = next((each for each in attempts if _field(each, "assignee")), None)
    work = _field(attempt, "assignable")
    grader = reading.person
    reading.person, reading.person_name = user_id(item, _field(attempt, "assignee")), None
    work_id, name = entity_id(work), label(dig(work, "name"))
    if not reading.person or not work_id:
        return reading.reject("malformed: the grade's attempt does not name its assignee and assignable")
    if _staff_role(item) == "teacher":
        reading.teacher = user_id(item, dig(item, "membership", "member")) or grader

    given, top, success = _marks(item)
    top = top or number(dig(work, "maxScore"))
    scores = (Scored(work_id, given, top),) if given is not None and top and top > 0 else ()
    correct = scores[0].share_earned == 1 if success is None and scores else success
    quiz = dig(work, "isPartOf")
    count = ordinal(_field(attempt, "count"))
    answer = Answered(work_id, correct, attempt=count, quiz=entity_id(quiz) or work_id)
    work_type = dig(work, "type")
    in_larger_attempt = not work_type and dig(attempt, "isPartOf")
    if work_type == "AssessmentItem" or success is not None or in_larger_attempt:
        reading.facts = (answer,)
        text = sent_text(dig(work, "question", "questionPosed") or dig(work, "description"))
        reading.descriptions = (
            QuestionTitle(work_id, name, text),
            _assessment(quiz if entity_id(quiz) else work),
        )
    elif scores:
        reading.facts = scores if work_type else (*scores, answer._replace(if_mapped=True))
        due_at = moment(dig(work, "dateToSubmit"))
        reading.descriptions = (_assessment(work)._replace(due_at=due_at),)
    return reading
