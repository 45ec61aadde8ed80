"""What Recourse and its Moodle plugin agree on, beside the snapshots."""

import hmac


def signing_key(secret: str) -> str:
    """Derive the key that signs launches and notes from a source's secret, as the plugin does."""
    return hmac.new(secret.encode(), b"local_recourse signing key", "sha256").hexdigest()
