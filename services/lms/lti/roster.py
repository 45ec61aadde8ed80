"""Fetching a course's members (Names and Role Provisioning Services)."""

import time
from dataclasses import dataclass
from urllib.parse import urljoin

import httpx
import jwt

from services.core.language import _, format_number
from services.core.lti import Participant, Platform
from services.core.secrets import new_secret
from services.events.values import dig, number
from services.lms.http import CallError, call, fetch, origin
from services.lms.lti.claims import read_member
from services.lms.lti.keys import ALGORITHM
from services.lms.vendor import LtiDialect

ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
MAX_PAGES = 2000
_MEDIA_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
_tokens: dict[int, tuple[str, float]] = {}  # platform -> access token, and when to stop using it


@dataclass(frozen=True)
class RosterClient:
    platform: Platform
    dialect: LtiDialect
    kid: str
    private_key: str

    def members(self, url: str, link_id: str | None = None) -> list[Participant]:
        """Fetch the course's members. With `link_id`: those who can open that link, with its fields."""
        # Moodle builds this claim from a custom parameter, so its signature alone is not enough.
        if (site := origin(url)) not in (*self.platform.origins, origin(self.platform.token_url)):
            raise CallError(
                _("The roster is on %(site)s, which an operator has not registered for this LMS.", site=site)
            )
        found: dict[str, Participant] = {}
        page: str | None = str(httpx.URL(url).copy_add_param("rlid", link_id)) if link_id else url
        visited: set[str] = set()
        while page:
            # Each request carries our token.
            if origin(page) != site:
                raise CallError(_("The roster's next page is on another site, %(site)s.", site=origin(page)))
            if page in visited or len(visited) == MAX_PAGES:
                raise CallError(
                    _(
                        "The roster's pages repeat, or number more than %(limit)s.",
                        limit=format_number(MAX_PAGES),
                    )
                )
            visited.add(page)
            members, page = self._page(page)
            found |= {each.subject: each for each in members}
        return list(found.values())

    def _page(self, url: str) -> tuple[list[Participant], str | None]:
        headers = {"Authorization": f"Bearer {self._token()}", "Accept": _MEDIA_TYPE}
        try:
            reply = fetch(_("the roster"), "GET", url, headers=headers)
        except CallError:
            _tokens.pop(self.platform.id, None)  # it may have been revoked
            raise
        if not isinstance(entries := reply.json().get("members"), list):
            raise CallError(_("The LMS's roster has no list of members."))
        members = (read_member(self.platform, self.dialect, entry) for entry in entries)
        return list(filter(None, members)), reply.next_url and urljoin(url, reply.next_url)

    def _token(self) -> str:
        platform, now = self.platform, int(time.time())
        token, good_until = _tokens.get(platform.id, ("", 0))
        if now < good_until:
            return token
        claims = {"iss": platform.client_id, "sub": platform.client_id, "aud": platform.token_url}
        # Dated a little early, for an LMS whose clock is behind ours.
        claims_in_time = claims | {"iat": now - 5, "exp": now + 60, "jti": new_secret()}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": jwt.encode(
                claims_in_time, self.private_key, ALGORITHM, headers={"kid": self.kid}
            ),
            "scope": ROSTER_SCOPE,
        }
        reply = call("POST", platform.token_url, data=form)
        if not 200 <= reply.status < 300:
            problem = _(
                "%(site)s answered HTTP %(status)s when asked for an access token.",
                site=origin(platform.token_url),
                status=reply.status,
            )
            raise CallError(" ".join(filter(None, [problem, self.dialect.token_advice(reply.status)])))
        granted = reply.json()
        token = dig(granted, "access_token")
        if not (isinstance(token, str) and token.isascii() and token.isprintable()):
            raise CallError(_("The LMS granted no access token for the roster."))
        _tokens[platform.id] = token, now + (number(granted.get("expires_in")) or 0) - 60
        return token
