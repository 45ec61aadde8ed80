"""An LMS that follows the standards and offers nothing more. Each vendor overrides only what it changes."""

from collections.abc import Mapping
from typing import Any

from services.core.readings import Role
from services.core.records import LmsSections
from services.lms.vendor import Fetcher, LtiDialect, Messenger, Plugin

COURSE_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


class PlainLti:
    custom_fields: Mapping[str, str] = {}
    shared_configuration_urls: tuple[str, ...] = ()
    ids_in_custom_fields = False
    subject_is_imported_alias = False
    deploys_many_times = False

    def usual_addresses(self, site: str) -> dict[str, str]:
        return {}

    def tool_configuration(self, launch_url: str, *, needs_email: bool) -> dict[str, Any]:
        return {}

    def course_key(self, context_id: str, roster_url: str | None, return_url: str | None) -> str:
        return context_id

    def person_ids(self, subject: str, custom: Mapping[str, str]) -> tuple[str | None, tuple[str, ...]]:
        return subject, ()

    def is_short_for(self, stored_key: str, key: str) -> bool:
        return False

    def sections(self, custom: Mapping[str, Any]) -> LmsSections | None:
        return None

    def token_advice(self, status: int) -> str | None:
        return None

    def launch_role(self, roles: list[Any]) -> Role:
        return _course_role(roles)

    def roster_role(self, roles: list[Any]) -> Role:
        return _course_role(roles)


class PlainVendor:
    name = "LMS"
    export_kinds: tuple[str, ...] = ()
    roster_calls_staff_learners = False
    sends_statement_ids = True
    sends_json_media_type = True
    signs_events = False
    lti: LtiDialect = PlainLti()
    messenger: Messenger | None = None
    fetcher: Fetcher | None = None
    plugin: Plugin | None = None

    @property
    def sends_messages(self) -> bool:
        return self.messenger is not None

    @property
    def has_plugin(self) -> bool:
        return self.plugin is not None


def _course_role(roles: list[Any]) -> Role:
    # Only roles in this course count: an institution's instructor may well be a student here.
    if f"{COURSE_ROLE}Instructor" in roles:
        return "teacher"
    return "student" if f"{COURSE_ROLE}Learner" in roles and TEST_USER not in roles else "other"
