"""Canvas Live Events in their native form."""

from collections.abc import Callable
from typing import Any

from services.core.errors import InputError
from services.core.readings import (
    RETRACTION,
    Activity,
    Answered,
    Assessment,
    EnrolmentChange,
    LearningOutcome,
    RawEvent,
    Reading,
    Role,
    Scored,
)
from services.events.values import (
    NO_TIME,
    attempt_limit,
    dig,
    fingerprint,
    identifier,
    label,
    moment,
    number,
    ordinal,
    to_json,
    truth,
    web_address,
)

SHARD_SIZE = 10**13
ROLES: dict[str | None, Role] = {
    "StudentEnrollment": "student",
    "TeacherEnrollment": "teacher",
    "TaEnrollment": "teacher",
    "DesignerEnrollment": "other",
    "ObserverEnrollment": "other",
    "StudentViewEnrollment": "other",  # a teacher's test student
    "AccountAdmin": "other",
    "AccountUser": "other",
}
# A concluded enrolment is the end of the course, and not leaving it.
LEFT = frozenset({"deleted", "inactive", "rejected"})
VISIBILITIES: dict[str | None, bool] = {"published": True, "unpublished": False, "deleted": False}
TERMS = {"unlock_at": "opens_at", "lock_at": "closes_at", "allowed_attempts": "attempts"}
ASSET_TYPES = {
    "assignment": "assign",
    "attachment": "resource",
    "collaboration": "collaboration",
    "content_tag": "url",
    "context_external_tool": "lti",
    "discussion_topic": "forum",
    "lti/tool_proxy": "lti",
    "quizzes:quiz": "quiz",
    "web_conference": "conference",
    "wiki_page": "page",
}
WORK_TYPES = {
    "discussion_entry_created": "forum",
    "discussion_topic_created": "forum",
    "quiz_submitted": "quiz",
    "submission_created": "assign",
}

# What these tell of is read from the API, for a course that is fetched.
FETCH_PROMPTS = (
    "assignment_",
    "course_updated",
    "grade_change",
    "module_",
    "quiz_submitted",
    "submission_created",
    "submission_updated",
)


def quiz_key(quiz_id: str) -> str:
    """Name a Classic Quiz by its own id, where that of its assignment is not known or it has none."""
    return f"quiz-{quiz_id}"


def is_native(payload: Any) -> bool:
    return isinstance(payload, dict) and "metadata" in payload


def to_raw(event: Any) -> RawEvent:
    metadata = dig(event, "metadata")
    if not isinstance(metadata, dict):
        raise InputError("A Canvas event must be an object with `metadata` and `body`.")
    said = [metadata.get(key) for key in ("event_name", "event_time", "user_id", "context_id")]
    time = moment(metadata.get("event_time")) or NO_TIME
    return RawEvent(time, fingerprint(said, event.get("body")), to_json(event))


def local_id(value: Any, home: Any = None) -> str | None:
    """The id as Canvas shows it. A user from another shard than `home` keeps the global id."""
    text, home = identifier(value), identifier(home) or ""
    if not text or not text.isdecimal():
        return text
    shard, local = divmod(int(text), SHARD_SIZE)
    home_shard = int(home) // SHARD_SIZE if home.isdecimal() else 0
    return text if shard and home_shard and shard != home_shard else str(local)


def standing(enrolment: Any, membership: str | None) -> EnrolmentChange:
    role = ROLES.get(identifier(enrolment.get("type")))
    return EnrolmentChange(
        role, identifier(enrolment.get("workflow_state")) not in LEFT, membership=membership
    )


def activity_type(asset: Any) -> str:
    listing = dig(asset, "asset_subtype")
    return "navigation" if listing else ASSET_TYPES.get(str(dig(asset, "asset_type")), "navigation")


def read(event: Any) -> Reading:
    metadata, body = dig(event, "metadata"), dig(event, "body")
    name = identifier(dig(metadata, "event_name"))
    reading = Reading(
        time=moment(dig(metadata, "event_time")),
        person=user_id(event, dig(metadata, "user_id")),
        course=_course_in(metadata, "context"),
    )
    if not name or not isinstance(body, dict):
        return reading.reject("malformed: a Canvas event needs an event_name and a body")
    if name == "asset_accessed" or name in WORK_TYPES:
        _activity(name, event, reading)
    elif reader := READERS.get(name.removesuffix("_created").removesuffix("_updated")):
        reading = reader(event, reading)
    else:  # of no use to us, but it must be erased with the person whom it is about
        reading.person = user_id(event, body.get("student_id") or body.get("user_id")) or reading.person
    reading.prompts_fetch = name.startswith(FETCH_PROMPTS)
    return reading.checked()


def user_id(event: Any, value: Any) -> str | None:
    return local_id(value, dig(event, "metadata", "root_account_id"))


def _course_in(fields: Any, prefix: str) -> str | None:
    return local_id(dig(fields, f"{prefix}_id")) if dig(fields, f"{prefix}_type") == "Course" else None


def _activity(name: str, event: Any, reading: Reading) -> None:
    metadata, body = event["metadata"], event["body"]
    if not reading.course and body.get("asset_type") == "course":
        reading.course = local_id(body.get("asset_id"))
    actor, reading.person = reading.person, user_id(event, body.get("user_id")) or reading.person
    # Canvas also reports account pages, visitors and staff who act as a student.
    if not reading.course or not reading.person or metadata.get("real_user_id"):
        return
    role = ROLES.get(identifier(body.get("role") or metadata.get("context_role")), "student")
    if role != "student" and reading.person == actor:
        reading.facts = (EnrolmentChange(role=role),)
    elif body.get("submission_type") != "online_quiz":  # quiz_submitted reports the same work
        reading.facts = (Activity(WORK_TYPES.get(name) or activity_type(body)),)


def _outcome_result(event: Any, reading: Reading) -> Reading:
    body = event["body"]
    reading.person = identifier(body.get("user_uuid"))
    reading.course = _course_in(body, "result_context") or reading.course
    outcome = local_id(body.get("learning_outcome_id"))
    if not outcome:
        return reading.reject("malformed: the result names no outcome")
    result = local_id(body.get("id")) or fingerprint(outcome, body.get("created_at")).hex()
    revised_at, reading.time = reading.time, moment(body.get("assessed_at")) or reading.time
    if body.get("workflow_state") == "deleted":
        correct, attempt = None, RETRACTION
    else:
        correct, attempt = truth(body.get("mastery")), ordinal(body.get("attempt"))
    quiz_id = local_id(body.get("associated_asset_id"))
    quiz = quiz_key(quiz_id) if quiz_id and body.get("associated_asset_type") == "Quizzes::Quiz" else None
    reading.facts = (
        Answered(
            None, correct, attempt=attempt, quiz=quiz, concept=outcome, result=result, revised_at=revised_at
        ),
    )
    return reading


def _outcome(event: Any, reading: Reading) -> Reading:
    body = event["body"]
    if outcome := local_id(body.get("learning_outcome_id")):
        name = label(body.get("title")) or label(body.get("short_description"))
        reading.descriptions = (
            LearningOutcome(outcome, identifier(body.get("vendor_guid")) or outcome, name),
        )
    return reading


def _grade(event: Any, reading: Reading) -> Reading:
    body = event["body"]
    reading.person = user_id(event, body.get("student_id") or body.get("user_id"))
    assignment = local_id(body.get("assignment_id"))
    score, possible = number(body.get("score")), number(body.get("points_possible")) or 0
    if assignment and score is not None and possible > 0:
        reading.facts = (Scored(assignment, score, possible),)
    return reading


def _assignment(event: Any, reading: Reading) -> Reading:
    body = event["body"]
    reading.course = _course_in(body, "context") or reading.course
    if reading.course and (assignment := local_id(body.get("assignment_id"))):
        state = identifier(body.get("workflow_state"))
        said = Assessment(
            assignment,
            label(body.get("title")),
            assignment_address(
                dig(event, "metadata", "hostname") or body.get("domain"), reading.course, assignment
            ),
            due_at=moment(body.get("due_at")) if state != "deleted" else None,
            opens_at=moment(body.get("unlock_at")),
            closes_at=moment(body.get("lock_at")),
            attempts=attempt_limit(body.get("allowed_attempts")),
            visible=VISIBILITIES.get(state),
            blanks=frozenset({"due_at", *(detail for field, detail in TERMS.items() if field in body)}),
        )
        reading.descriptions = (said,)
    return reading


def assignment_address(host: Any, course: str, assignment: str) -> str | None:
    return (
        web_address(f"https://{host}/courses/{course}/assignments/{assignment}") if identifier(host) else None
    )


def _enrolment(event: Any, reading: Reading) -> Reading:
    body = event["body"]
    reading.person, reading.person_name = user_id(event, body.get("user_id")), label(body.get("user_name"))
    reading.alias = identifier(body.get("user_uuid"))
    reading.course = local_id(body.get("course_id")) or reading.course
    reading.facts = (standing(body, local_id(body.get("enrollment_id"))),)
    return reading


def _account(event: Any, reading: Reading) -> Reading:
    body = event["body"]
    person = user_id(event, body.get("user_id"))
    return Reading(person=person, person_name=label(body.get("name")), alias=identifier(body.get("uuid")))


def _completion(event: Any, reading: Reading) -> Reading:
    """Read only whom it is about. Meeting the modules' requirements is not passing the course."""
    user, course = dig(event, "body", "user"), dig(event, "body", "course")
    reading.person, reading.person_name = user_id(event, dig(user, "id")), label(dig(user, "name"))
    reading.course, reading.course_name = local_id(dig(course, "id")), label(dig(course, "name"))
    return reading


READERS: dict[str, Callable[[Any, Reading], Reading]] = {
    "assignment": _assignment,
    "course_completed": _completion,
    "enrollment": _enrolment,
    "grade_change": _grade,
    "learning_outcome": _outcome,
    "learning_outcome_result": _outcome_result,
    "user": _account,
}
