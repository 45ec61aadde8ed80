"""Reading launches and roster entries, and matching their ids to those in events."""

import re
from typing import Any

from services.core.errors import InputError
from services.core.lti import Launch, MatchBy, Participant, Platform
from services.core.readings import Role
from services.core.records import SourceKind
from services.events.canvas import local_id
from services.events.values import dig, identifier, label, listed, person_id

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
ROSTER_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
COURSE_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
INSTITUTION_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#"
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
CUSTOM_FIELDS = {
    SourceKind.CANVAS: {
        "canvas_user_id": "$Canvas.user.id",
        "canvas_user_uuid": "$vnd.instructure.User.uuid",
    },
    SourceKind.MOODLE: {"username": "$User.username"},
}
# Open edX's lti-consumer 9 names a person's role in the course by these. Later ones send the usual roles.
_EARLIER_OPENEDX_ROLES: dict[str, Role] = {
    f"{INSTITUTION_ROLE}Instructor": "teacher",
    f"{INSTITUTION_ROLE}Student": "student",
}
_CANVAS_COURSE = re.compile(r"https?://[^/?#]+(?:/api/lti)?/courses/(?:[0-9]+~)?([0-9]+)(?:[/?#]|$)")


def read_launch(platform: Platform, claims: dict[str, Any]) -> Launch:
    if (claims.get(f"{CLAIM}message_type"), claims.get(f"{CLAIM}version")) != (
        "LtiResourceLinkRequest",
        "1.3.0",
    ):
        raise InputError("Recourse takes only LTI 1.3 resource link launches. Turn deep linking off for it.")
    subject = identifier(claims.get("sub"))
    context_id = identifier(dig(claims, f"{CLAIM}context", "id"))
    link_id = identifier(dig(claims, f"{CLAIM}resource_link", "id"))
    if not (subject and context_id and link_id):
        raise InputError(
            "The launch must name a user, a course and a link. Open Recourse from inside a course."
        )
    custom = claims.get(f"{CLAIM}custom")
    username = dig(claims, f"{CLAIM}ext", "user_username") or claims.get("preferred_username")
    role = _launch_role(platform, listed(claims.get(f"{CLAIM}roles")))
    roster_url = dig(claims, ROSTER_CLAIM, "context_memberships_url")
    roster_url = roster_url if isinstance(roster_url, str) and roster_url.isprintable() else None
    return Launch(
        participant=_participant(platform, subject, role, claims, custom, username),
        course=_canvas_course(claims, roster_url) if platform.kind is SourceKind.CANVAS else context_id,
        course_name=label(dig(claims, f"{CLAIM}context", "title")),
        link_id=link_id,
        roster_url=roster_url,
    )


def read_member(platform: Platform, member: Any) -> Participant | None:
    """None for someone who is no longer in the course."""
    subject = identifier(dig(member, "user_id"))
    if not subject or member.get("status") in ("Inactive", "Deleted"):
        return None
    # Moodle's rosters give course roles by their short names.
    roles = [role if ":" in str(role) else f"{COURSE_ROLE}{role}" for role in listed(member.get("roles"))]
    custom = next((dig(message, f"{CLAIM}custom") for message in listed(member.get("message"))), None)
    # Open edX's lti-consumer 9 lists a course's staff as its administrators.
    staff = platform.kind is SourceKind.OPENEDX and f"{COURSE_ROLE}Administrator" in roles
    role = "teacher" if staff else _role(roles)
    return _participant(platform, subject, role, member, custom, member.get("ext_user_username"))


def _launch_role(platform: Platform, roles: list[Any]) -> Role:
    if platform.kind is SourceKind.OPENEDX and not any(str(each).startswith(COURSE_ROLE) for each in roles):
        return next((role for name, role in _EARLIER_OPENEDX_ROLES.items() if name in roles), "other")
    return _role(roles)


def _role(roles: list[Any]) -> Role:
    # Only roles in this course count: an institution's instructor may well be a student here.
    if f"{COURSE_ROLE}Instructor" in roles:
        return "teacher"
    return "student" if f"{COURSE_ROLE}Learner" in roles and TEST_USER not in roles else "other"


def _participant(
    platform: Platform, subject: str, role: Role, fields: Any, custom: Any, username: Any
) -> Participant:
    uuid = None
    if platform.match_by is MatchBy.EMAIL:
        key = identifier(fields.get("email"))
    elif platform.match_by is MatchBy.USERNAME:
        key = identifier(username) or _expanded(custom, "username")
    elif platform.kind is SourceKind.CANVAS:
        key, uuid = local_id(_expanded(custom, "canvas_user_id")), _expanded(custom, "canvas_user_uuid")
    else:
        # Open edX gives a person one id for LTI and another for events.
        key = None if platform.kind is SourceKind.OPENEDX else subject
    parts = (label(fields.get(part)) for part in ("given_name", "family_name"))
    name = label(fields.get("name")) or " ".join(filter(None, parts)) or None
    return Participant(subject, key and person_id(key), (uuid,) if uuid else (), name, role)


def _expanded(custom: Any, field: str) -> str | None:
    value = identifier(dig(custom, field))
    return None if value is None or value.startswith("$") else value


def _canvas_course(claims: dict[str, Any], roster_url: str | None) -> str:
    # Not from a custom field: a teacher can set those on a link, and so could name any course.
    for url in (roster_url, dig(claims, f"{CLAIM}launch_presentation", "return_url")):
        if (found := _CANVAS_COURSE.match(str(url))) and (course := local_id(found[1])):
            return course
    raise InputError(
        "Canvas did not say which course this is. Open Recourse from inside a course, "
        "and let its developer key retrieve the course's members."
    )
