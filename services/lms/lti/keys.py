"""Our signing keys, and the platforms' public ones."""

import threading
from typing import Any

import jwt
from cachetools import TTLCache, cached
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from services.core.errors import AuthenticationError
from services.core.language import _
from services.core.secrets import new_secret
from services.events.values import dig, listed
from services.lms.http import fetch

ALGORITHM = "RS256"
_KEYS_SECONDS = 5  # someone is waiting for their page


def new_key() -> tuple[dict[str, Any], str]:
    """Generate a key pair: the public half as a JWK, and the private half as PEM."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    numbers = RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    public = {
        "kty": "RSA",
        "n": numbers["n"],
        "e": numbers["e"],
        "kid": new_secret(),
        "alg": ALGORITHM,
        "use": "sig",
    }
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return public, pem.decode()


# Cached by id, so a key that the platform has just added is fetched at once.
@cached(TTLCache(maxsize=1024, ttl=600), lock=threading.Lock())
def platform_key(jwks_url: str, kid: str) -> jwt.PyJWK:
    published = fetch(_("its keys"), "GET", jwks_url, seconds=_KEYS_SECONDS).json()
    for key in listed(published.get("keys")):
        if dig(key, "kid") == kid:
            return jwt.PyJWK(key, ALGORITHM)
    raise AuthenticationError(_("The launch is signed with a key that the LMS does not publish."))
