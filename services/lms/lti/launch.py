"""The OpenID Connect exchange behind a launch."""

from collections.abc import Mapping, Sequence
from typing import Any

import httpx
import jwt

from services.core.errors import AuthenticationError
from services.core.language import N_, _
from services.core.lti import Platform
from services.events.values import identifier, listed
from services.lms.lti.claims import CLAIM
from services.lms.lti.keys import ALGORITHM, platform_key

CLOCK_SKEW_SECONDS = 60
_REFUSALS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: N_("The launch has expired. Open Recourse again from your course."),
    jwt.ImmatureSignatureError: N_("The launch is dated in the future. Check the LMS's clock."),
    jwt.InvalidAudienceError: N_("The launch is meant for another tool."),
    jwt.InvalidIssuerError: N_("The launch comes from another LMS than the one that began it."),
    jwt.InvalidSignatureError: N_("The launch's signature is not the LMS's."),
}


def authorisation_url(
    platform: Platform, hints: Mapping[str, str], redirect_uri: str, state: str, nonce: str
) -> str:
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": redirect_uri,
        "state": state,
        "nonce": nonce,
    }
    query |= {name: hints[name] for name in ("login_hint", "lti_message_hint") if name in hints}
    return str(httpx.URL(platform.auth_url).copy_merge_params(query))


def verify_launch(
    token: str, deployments: Sequence[Platform], nonce: str
) -> tuple[Platform, str, dict[str, Any]]:
    """Check a launch for one client's deployments. Returns the platform, its deployment id and the claims."""
    try:
        unverified = jwt.decode_complete(token, options={"verify_signature": False})
        platform, deployment_id = _deployment(deployments, unverified["payload"])
        claims = jwt.decode(
            token,
            platform_key(platform.jwks_url, unverified["header"].get("kid", "")),
            algorithms=[ALGORITHM],
            audience=platform.client_id,
            issuer=[platform.issuer],
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat"]},
        )
    except (jwt.PyJWTError, RecursionError) as error:
        refusal = _REFUSALS.get(type(error), N_("The launch is not valid: %(reason)s."))
        raise AuthenticationError(_(refusal, reason=error)) from None
    sole_audience = platform.client_id if len(listed(claims["aud"])) == 1 else None
    if claims.get("azp", sole_audience) != platform.client_id:
        raise AuthenticationError(_(_REFUSALS[jwt.InvalidAudienceError]))
    if claims.get("nonce") != nonce:
        raise AuthenticationError(
            _("The launch belongs to another login. Open Recourse again from your course.")
        )
    return platform, deployment_id, claims


def _deployment(deployments: Sequence[Platform], claims: dict[str, Any]) -> tuple[Platform, str]:
    named = identifier(claims.get(f"{CLAIM}deployment_id"))
    by_id = {platform.deployment_id: platform for platform in deployments}
    if named and (platform := by_id.get(named) or by_id.get(None)):
        return platform, named
    raise AuthenticationError(
        _(
            "The deployment %(id)s is not registered. An operator can add it with `recourse lti add`.",
            id=repr(named),
        )
    )
