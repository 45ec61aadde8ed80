"""Registering LTI platforms, by hand or by invitation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from services.core.errors import AuthenticationError, InputError
from services.core.language import _
from services.core.lti import MatchBy, Platform, Registration
from services.core.secrets import digest, new_secret
from services.core.settings import settings
from services.events.values import identifier
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.lms.http import origin, site_url
from services.lms.lti.registration import ToolUrls, register, tool_urls
from services.store import sources
from services.store.database import snapshot
from services.store.lti import platforms


@dataclass(frozen=True)
class ToolSettings(ToolUrls):
    custom_fields: str | None


@dataclass(frozen=True)
class AddedPlatform:
    id: int
    issuer: str
    client_id: str
    deployment_id: str
    auth_url: str
    token_url: str
    jwks_url: str


@dataclass(frozen=True)
class Invitation:
    url: str
    expires: str  # ISO 8601


def tool_settings(source_name: str) -> ToolSettings:
    """Return what an administrator enters in the LMS."""
    with snapshot() as db:
        kind = sources.get_source(db, source_name).kind
    fields = " ".join(f"{name}={value}" for name, value in vendor_of(kind).lti.custom_fields.items())
    return ToolSettings(**asdict(tool_urls()), custom_fields=fields or None)


def add_platform(
    source_name: str, url: str, stated: Mapping[str, str | None], others: Sequence[str], match_by: MatchBy
) -> AddedPlatform:
    """Register a deployment by hand, or update one.

    `stated` has the fields of a Registration; where one is None, the usual value for the LMS is taken.
    """
    with transaction() as db:
        source = sources.get_source(db, source_name)
        usual, values = vendor_of(source.kind).lti.usual_addresses(site_url(url)), {}
        for name, given in stated.items():
            if (value := identifier(usual.get(name) if given is None else given)) is None:
                raise InputError(f"Give --{name.replace('_', '-')}, as the LMS shows it.")
            if name.endswith("_url"):
                origin(value)
            values[name] = value
        platform_id = platforms.save_platform(
            db, source.id, Registration(**values), _origins(url, others), match_by
        )
    return AddedPlatform(platform_id, **values)


def invite(
    source_name: str, url: str, others: Sequence[str], match_by: MatchBy, lifetime: timedelta
) -> Invitation:
    secret = new_secret()
    with transaction() as db:
        source_id = sources.get_source(db, source_name).id
        platforms.add_invitation(db, digest(secret), source_id, _origins(url, others), match_by, lifetime)
    expires = (datetime.now(UTC) + lifetime).isoformat(timespec="seconds")
    return Invitation(f"{settings().public_url}/lti/register/{secret}", expires)


def accept_invitation(secret: str, configuration_url: str, token: str) -> None:
    # One transaction, so that an invitation is used once, and is not used up by a failure.
    with transaction() as db:
        if (invitation := platforms.take_invitation(db, digest(secret))) is None:
            raise AuthenticationError(_("This invitation is wrong, used or expired. Ask for a new one."))
        if not configuration_url:
            raise InputError(
                _("Enter this address in your LMS's dynamic registration form, not in the browser.")
            )
        source_id, kind, origins, match_by = invitation
        match_by = MatchBy(match_by)
        registration = register(origins, vendor_of(kind).lti, match_by, configuration_url, token)
        _check_is_only_source(db, source_id, registration)
        platforms.save_platform(db, source_id, registration, origins, match_by)


def unpin_platform(platform_id: int) -> None:
    """Accept launches from every deployment of a key, as an invitation now does for such an LMS."""
    with transaction() as db:
        platform = platforms.get_platform(db, platform_id)
        if not vendor_of(platform.kind).lti.deploys_many_times:
            raise InputError(
                f"Source {platform.source!r} is of kind {platform.kind}, whose deployments are registered "
                "one at a time. Add the missing one with `recourse lti add`."
            )
        _check_is_only_source(db, platform.source_id, platform)
        platforms.unpin_deployment(db, platform_id)


def _check_is_only_source(db: Connection, source_id: int, registration: Registration) -> None:
    same_client = platforms.find_platforms(db, issuer=registration.issuer, client_id=registration.client_id)
    if any(platform.source_id != source_id for platform in same_client):
        raise InputError(_("This issuer and client id are already registered for another source."))


def list_platforms() -> list[Platform]:
    with snapshot() as db:
        return platforms.find_platforms(db)


def remove_platform(platform_id: int) -> None:
    with transaction() as db:
        platforms.remove_platform(db, platform_id)


def _origins(url: str, others: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(origin, [url, *others])))
