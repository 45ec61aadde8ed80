"""Open edX as an LTI platform."""

from collections.abc import Mapping
from typing import Any

from services.core.readings import Role
from services.lms.plain import COURSE_ROLE, PlainLti

INSTITUTION_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#"
# lti-consumer 9 names a person's role in the course by these. Later ones send the usual roles.
_EARLIER_ROLES: dict[str, Role] = {
    f"{INSTITUTION_ROLE}Instructor": "teacher",
    f"{INSTITUTION_ROLE}Student": "student",
}


class OpenEdxLti(PlainLti):
    subject_is_imported_alias = True

    def usual_addresses(self, site: str) -> dict[str, str]:
        return {"issuer": site, "auth_url": f"{site}/api/lti_consumer/v1/launch/"}

    def person_ids(self, subject: str, custom: Mapping[str, str]) -> tuple[str | None, tuple[str, ...]]:
        return None, ()  # a person has one id for LTI and another for events

    def launch_role(self, roles: list[Any]) -> Role:
        if any(str(role).startswith(COURSE_ROLE) for role in roles):
            return super().launch_role(roles)
        return next((role for name, role in _EARLIER_ROLES.items() if name in roles), "other")

    def roster_role(self, roles: list[Any]) -> Role:
        # lti-consumer 9 lists a course's staff as its administrators.
        return "teacher" if f"{COURSE_ROLE}Administrator" in roles else super().roster_role(roles)
