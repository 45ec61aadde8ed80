"""Moodle as an LTI platform."""

from collections.abc import Mapping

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
