"""Encryption at rest, for the secrets that we must be able to read back."""

import base64
import hmac

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from services.core.errors import RecourseError
from services.core.settings import secret_key, settings


class WrongKeyError(RecourseError):
    """A stored secret was encrypted with a key that this process does not have."""


def encrypt(secret: str) -> bytes:
    return _keys().encrypt(secret.encode())


def decrypt(token: bytes) -> str:
    try:
        return _keys().decrypt(token).decode()
    except InvalidToken:
        raise WrongKeyError(
            "A stored secret cannot be decrypted. Give every process the same RECOURSE_SECRET_KEY, "
            "and list the key that it replaced in RECOURSE_OTHER_SECRET_KEYS."
        ) from None


def _keys() -> MultiFernet:
    keys = [secret_key(), *settings().other_secret_keys.get_secret_value().encode().split()]
    # Derived, since the same key also signs models.
    derived = (hmac.digest(key, b"encryption at rest", "sha256") for key in keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])
