"""Canvas as an LTI platform."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

from services.core.errors import InputError
from services.core.language import _
from services.core.records import LmsSections
from services.events.canvas import local_id
from services.events.values import label, listed
from services.lms.plain import PlainLti

_FLAGS = {"true": True, "false": False}
_COURSE_URL = re.compile(r"https?://[^/?#]+(?:/api/lti)?/courses/(?:[0-9]+~)?([0-9]+)(?:[/?#]|$)")


class CanvasLti(PlainLti):
    custom_fields: Mapping[str, str] = {
        "canvas_user_id": "$Canvas.user.id",
        "canvas_user_uuid": "$vnd.instructure.User.uuid",
        "canvas_section_ids": "$Canvas.course.sectionIds",
        "canvas_section_names": "$com.instructure.User.sectionNames",
        "canvas_section_restricted": "$Canvas.course.sectionRestricted",
    }
    # Hosted Canvas serves every customer's configuration from the issuer that they share.
    shared_configuration_urls = tuple(
        f"https://{host}.instructure.com/api/lti/security/openid-configuration"
        for host in ("canvas", "canvas.beta", "canvas.test")
    )
    ids_in_custom_fields = True
    deploys_many_times = True

    def usual_addresses(self, site: str) -> dict[str, str]:
        return {
            "issuer": "https://canvas.instructure.com",
            "auth_url": f"{site}/api/lti/authorize_redirect",
            "token_url": f"{site}/login/oauth2/token",
            "jwks_url": f"{site}/api/lti/security/jwks",
        }

    def tool_configuration(self, launch_url: str, *, needs_email: bool) -> dict[str, Any]:
        link = {
            "type": "LtiResourceLinkRequest",
            "label": "Recourse",
            "target_link_uri": launch_url,
            "placements": ["course_navigation"],
        }
        return {
            "messages": [link],
            "https://canvas.instructure.com/lti/privacy_level": "public" if needs_email else "name_only",
        }

    def course_key(self, context_id: str, roster_url: str | None, return_url: str | None) -> str:
        # Not from a custom field: a teacher can set those on a link, and so could name any course.
        for url in (roster_url, return_url):
            if (found := _COURSE_URL.match(url or "")) and (course := local_id(found[1])):
                return course
        raise InputError(
            _(
                "Canvas did not say which course this is. Open Recourse from inside a course, "
                "and let its developer key retrieve the course's members."
            )
        )

    def person_ids(self, subject: str, custom: Mapping[str, str]) -> tuple[str | None, tuple[str, ...]]:
        uuid = custom.get("canvas_user_uuid")
        # Canvas shortens its own users' ids. A long one is of another shard, whose numbers are its own.
        return custom.get("canvas_user_id"), (uuid,) if uuid else ()

    def is_short_for(self, stored_key: str, key: str) -> bool:
        return stored_key != key and stored_key == local_id(key)

    def sections(self, custom: Mapping[str, Any]) -> LmsSections | None:
        # A variable that Canvas did not fill in comes back as it was written, starting with $.
        stated = {name: value for name, value in custom.items() if not str(value).startswith("$")}
        limited = _FLAGS.get(str(stated.get("canvas_section_restricted")).lower())
        if "canvas_section_ids" not in stated and not limited:
            return None
        parts = str(stated.get("canvas_section_ids") or "").split(",")
        ids = tuple(key for part in parts if (key := local_id(part.strip())))
        return LmsSections(_section_names(stated.get("canvas_section_names")) or ids, ids, limited)


def _section_names(value: Any) -> tuple[str, ...]:
    """Read a list of names, which Canvas writes as JSON inside a string."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = orjson.loads(value)
    return tuple(name for each in listed(value) if (name := label(each)))
