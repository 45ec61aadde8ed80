"""Canvas's signed events, whose body is a JWT."""

from functools import cache
from typing import Any

import jwt

from services.core.errors import AuthenticationError, InputError, RecourseError
from services.events.values import dig

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256"]


class KeysUnavailableError(RecourseError):
    """Canvas's keys could not be fetched, so it should send the event again later."""


def as_token(body: bytes) -> bytes | None:
    token = body.strip(b' \r\n"')
    return token if token.startswith(b"ey") else None


def claims(token: bytes) -> dict[str, Any]:
    """Read the claims without checking the signature, for a sender that has shown its secret."""
    try:
        return jwt.decode(token, options={"verify_signature": False})
    except (jwt.PyJWTError, RecursionError) as error:
        raise InputError(f"The body is neither JSON nor a JWT: {error}.") from None


def verified_claims(token: bytes, account: str, keys_url: str) -> dict[str, Any]:
    # All of Canvas's customers share the keys, so a signature alone proves nothing.
    event = claims(token)
    if dig(event, "metadata", "root_account_uuid") != account:
        raise AuthenticationError("The event is not from this source's Canvas account.")
    try:
        key = _keys(keys_url).get_signing_key_from_jwt(token).key
        # No claim is checked for age: a late or repeated event does no harm.
        jwt.api_jws.decode(token, key, algorithms=ALGORITHMS)
    except jwt.PyJWKClientConnectionError:
        raise KeysUnavailableError("Canvas's signing keys could not be fetched.") from None
    except (jwt.PyJWTError, TypeError):
        raise AuthenticationError("The event's signature is not Canvas's.") from None
    return event


@cache
def _keys(url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(url, lifespan=3600, timeout=5)
