"""Moodle as an LTI platform."""

from collections.abc import Mapping

from services.core.language import _
from services.lms.plain import PlainLti


class MoodleLti(PlainLti):
    custom_fields: Mapping[str, str] = {"username": "$User.username"}

    def usual_addresses(self, site: str) -> dict[str, str]:
        return {
            "issuer": site,
            "auth_url": f"{site}/mod/lti/auth.php",
            "token_url": f"{site}/mod/lti/token.php",
            "jwks_url": f"{site}/mod/lti/certs.php",
        }

    def token_advice(self, status: int) -> str | None:
        if status != 404:
            return None
        return _(
            "Moodle answers so when it may not fetch Recourse's keys. Under Site administration > General > "
            "Security > HTTP security, its administrator must take Recourse's address off the “cURL blocked "
            "hosts list” (curlsecurityblockedhosts), and put its port on the “cURL allowed ports list” "
            "(curlsecurityallowedport)."
        )
