"""What we tell a platform about ourselves, and what we need to know of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import httpx

from services.core.errors import InputError
from services.core.language import _
from services.core.lti import MatchBy, Registration
from services.core.settings import settings
from services.events.values import dig, identifier
from services.lms.http import CallError, fetch, origin
from services.lms.lti.roster import ROSTER_SCOPE
from services.lms.vendor import LtiDialect

TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"
_ENDPOINTS = {"auth_url": "authorization_endpoint", "token_url": "token_endpoint", "jwks_url": "jwks_uri"}


@dataclass(frozen=True)
class ToolUrls:
    login_url: str
    launch_url: str
    jwks_url: str


def tool_urls() -> ToolUrls:
    base = f"{settings().public_url}/lti"
    return ToolUrls(f"{base}/login", f"{base}/launch", f"{base}/jwks")


def register(
    sites: Sequence[str], dialect: LtiDialect, match_by: MatchBy, configuration_url: str, token: str
) -> Registration:
    """Register with the LMS at `sites`, the origins that an operator invited."""
    if not (token.isascii() and token.isprintable()):
        raise InputError(_("The registration token is not valid."))
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    if configuration_url.partition("?")[0] not in dialect.shared_configuration_urls:
        _require_invited(sites, configuration_url)
    offered = fetch(_("its configuration"), "GET", configuration_url, headers=headers).json()
    issuer, endpoint = (
        _stated(offered, "issuer"),
        _require_invited(sites, _stated(offered, "registration_endpoint")),
    )
    urls = {name: _stated(offered, field) for name, field in _ENDPOINTS.items()}
    for url in urls.values():
        if origin(url).startswith("http:") and sites[0].startswith("https:"):
            raise CallError(_("The LMS's configuration names an address without TLS, %(url)s.", url=url))
    granted = fetch(
        _("a registration"), "POST", endpoint, json=_tool_description(dialect, match_by), headers=headers
    ).json()
    deployment = identifier(dig(granted, TOOL_CONFIGURATION, "deployment_id") or granted.get("deployment_id"))
    pinned = None if dialect.deploys_many_times else deployment
    return Registration(issuer, _stated(granted, "client_id"), pinned, **urls)


def _require_invited(sites: Sequence[str], url: str) -> str:
    if origin(url) not in sites:
        raise InputError(
            _(
                "This invitation is for %(invited)s, not for %(site)s. "
                "If that is the same LMS, ask for a new invitation that names it with --also.",
                invited=sites[0],
                site=origin(url),
            )
        )
    return url


def _stated(answer: dict[str, Any], field: str) -> str:
    if (value := identifier(answer.get(field))) is None:
        raise CallError(_("The LMS's answer has no %(field)s.", field=field))
    return value


def _tool_description(dialect: LtiDialect, match_by: MatchBy) -> dict[str, Any]:
    urls, by_email = tool_urls(), match_by is MatchBy.EMAIL
    tool: dict[str, Any] = {
        "domain": httpx.URL(settings().public_url).netloc.decode(),
        "target_link_uri": urls.launch_url,
        "description": "What a struggling student or group should do next.",
        "claims": ["iss", "sub", "name", "given_name", "family_name", *["email"] * by_email],
        "custom_parameters": dict(dialect.custom_fields),
        "messages": [],
        **dialect.tool_configuration(urls.launch_url, needs_email=by_email),
    }
    return {
        "application_type": "web",
        "client_name": "Recourse",
        "grant_types": ["implicit", "client_credentials"],
        "response_types": ["id_token"],
        "initiate_login_uri": urls.login_url,
        "redirect_uris": [urls.launch_url],
        "jwks_uri": urls.jwks_url,
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": ROSTER_SCOPE,
        TOOL_CONFIGURATION: tool,
    }
