"""Reading launches and roster entries, and matching their ids to those in events."""

from typing import Any

from services.core.errors import InputError
from services.core.language import _
from services.core.lti import Launch, MatchBy, Participant, Platform
from services.core.readings import Role
from services.events.values import dig, identifier, label, listed, person_id
from services.lms.plain import COURSE_ROLE
from services.lms.vendor import LtiDialect

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
ROSTER_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"


def read_launch(platform: Platform, dialect: LtiDialect, claims: dict[str, Any]) -> Launch:
    if (claims.get(f"{CLAIM}message_type"), claims.get(f"{CLAIM}version")) != (
        "LtiResourceLinkRequest",
        "1.3.0",
    ):
        raise InputError(
            _("Recourse takes only LTI 1.3 resource link launches. Turn deep linking off for it.")
        )
    subject = identifier(claims.get("sub"))
    context_id = identifier(dig(claims, f"{CLAIM}context", "id"))
    link_id = identifier(dig(claims, f"{CLAIM}resource_link", "id"))
    if not (subject and context_id and link_id):
        raise InputError(
            _("The launch must name a user, a course and a link. Open Recourse from inside a course.")
        )
    custom = claims.get(f"{CLAIM}custom")
    username = dig(claims, f"{CLAIM}ext", "user_username") or claims.get("preferred_username")
    role = dialect.launch_role(listed(claims.get(f"{CLAIM}roles")))
    roster_url = dig(claims, ROSTER_CLAIM, "context_memberships_url")
    roster_url = roster_url if isinstance(roster_url, str) and roster_url.isprintable() else None
    return_url = dig(claims, f"{CLAIM}launch_presentation", "return_url")
    return Launch(
        participant=_participant(platform, dialect, subject, role, claims, custom, username),
        course=dialect.course_key(
            context_id, roster_url, return_url if isinstance(return_url, str) else None
        ),
        course_name=label(dig(claims, f"{CLAIM}context", "title")),
        link_id=link_id,
        roster_url=roster_url,
        language=identifier(dig(claims, f"{CLAIM}launch_presentation", "locale") or claims.get("locale")),
    )


def read_member(platform: Platform, dialect: LtiDialect, member: Any) -> Participant | None:
    """Read a roster's entry. Returns None for someone who is no longer in the course."""
    subject = identifier(dig(member, "user_id"))
    if not subject or member.get("status") in ("Inactive", "Deleted"):
        return None
    # A roster may give course roles by their short names, as Moodle's does.
    roles = [role if ":" in str(role) else f"{COURSE_ROLE}{role}" for role in listed(member.get("roles"))]
    custom = next((dig(message, f"{CLAIM}custom") for message in listed(member.get("message"))), None)
    role = dialect.roster_role(roles)
    return _participant(platform, dialect, subject, role, member, custom, member.get("ext_user_username"))


def _participant(
    platform: Platform, dialect: LtiDialect, subject: str, role: Role, fields: Any, custom: Any, username: Any
) -> Participant:
    custom_fields = _expanded_fields(custom)
    aliases: tuple[str, ...] = ()
    if platform.match_by is MatchBy.EMAIL:
        key = identifier(fields.get("email"))
    elif platform.match_by is MatchBy.USERNAME:
        key = identifier(username) or custom_fields.get("username")
    else:
        key, aliases = dialect.person_ids(subject, custom_fields)
    parts = (label(fields.get(part)) for part in ("given_name", "family_name"))
    name = label(fields.get("name")) or " ".join(filter(None, parts)) or None
    sections = dialect.sections(custom) if isinstance(custom, dict) else None
    return Participant(subject, key and person_id(key), aliases, name, role, sections)


def _expanded_fields(custom: Any) -> dict[str, str]:
    """Return the custom fields, without those that the LMS left as variables, such as `$User.username`."""
    values = {name: identifier(value) for name, value in custom.items()} if isinstance(custom, dict) else {}
    return {name: value for name, value in values.items() if value and not value.startswith("$")}
