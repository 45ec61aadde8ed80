"""Secrets that we hand out, and the digests that we keep of them."""

import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_hex(24)


def digest(secret: str) -> bytes:
    # Our secrets are long and random, so a slow password hash would only slow intake down.
    return hashlib.sha256(secret.encode(errors="replace")).digest()
