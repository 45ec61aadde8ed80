"""Settings, from `RECOURSE_*` variables and from the file that `recourse up` leaves in its home."""

import os
import secrets
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from services.core.errors import InputError

DEFAULT_EMBEDDING_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
_SCHEMES = {
    "database_url": ("postgresql", "postgres", "postgresql+psycopg"),
    "broker_url": ("redis", "rediss"),
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RECOURSE_", env_ignore_empty=True, extra="ignore")

    database_url: SecretStr
    broker_url: SecretStr
    public_url: str = Field("http://127.0.0.1:8000", pattern=r"^https?://")
    require_secret_key: bool = False
    secret_key: SecretStr | None = Field(None, min_length=32)
    canvas_keys_url: str = "https://8axpcl50e4.execute-api.us-east-1.amazonaws.com/main/jwks"
    other_secret_keys: SecretStr = SecretStr("")  # separated by spaces; they decrypt, and never encrypt
    lease_seconds: float = Field(30, gt=0, le=3600)
    alive_file: Path | None = None
    expect_gpu: bool = False
    raw_event_days: int = Field(400, ge=1, le=36500)
    course_days: int | None = Field(None, ge=1, le=36500)
    audit_days: int = Field(730, ge=1, le=36500)
    # A name on the Hugging Face hub, a folder, or "none".
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @field_validator(*_SCHEMES)
    @classmethod
    def _server_address(cls, url: SecretStr, info: ValidationInfo) -> SecretStr:
        schemes = _SCHEMES[str(info.field_name)]
        with suppress(ValueError):  # whose message could quote the password
            parts = urlsplit(url.get_secret_value())
            if url.get_secret_value().partition("://")[0] in schemes and parts.port != 0:
                return url
        raise ValueError(f"it must look like {schemes[0]}://user:password@host:port/database")

    @field_validator("secret_key")
    @classmethod
    def _present_if_required(cls, key: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if key is None and info.data.get("require_secret_key"):
            raise ValueError("this deployment needs one, the same in every process (`openssl rand -hex 32`)")
        return key

    @field_validator("public_url")
    @classmethod
    def _without_trailing_slash(cls, url: str) -> str:
        return url.rstrip("/")


def home() -> Path:
    return Path(os.environ.get("RECOURSE_HOME") or ".recourse").resolve()


def local_settings_file() -> Path:
    return home() / "settings.env"


@cache
def settings() -> Settings:
    # Half a configuration must not be completed from a private stack that happens to lie in this folder.
    file = None if os.environ.get("RECOURSE_DATABASE_URL") else local_settings_file()
    try:
        return Settings(_env_file=file)  # type: ignore[call-arg]
    except ValidationError as error:
        faults = [f"RECOURSE_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors()]
        faults = [fault.replace("Value error, ", "") for fault in faults]
        if any(fault["type"] == "missing" for fault in error.errors()):
            faults.append(f"Set what is missing, or run `recourse up` (nothing was found in {home()}).")
        raise InputError(" ".join(faults)) from None


def uses_local_database() -> bool:
    """Say whether the database is the one that `recourse up` runs in this machine's home."""
    with suppress(OSError):
        return settings().database_url.get_secret_value() in local_settings_file().read_text()
    return False


def settings_or_exit() -> Settings:
    """Load the settings as a server starts, or exit with the message and no traceback."""
    try:
        return settings()
    except InputError as error:
        sys.exit(f"Error: {error}")


@cache
def secret_key() -> bytes:
    """The key that signs stored models: the setting, or else a random one kept in this machine's home."""
    if configured := settings().secret_key:
        return configured.get_secret_value().encode()
    path = home() / "secret-key"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Linking a finished file lets the first of several racing processes win.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(32), end="", file=draft, flush=True)
            path.hardlink_to(draft.name)
    return path.read_bytes()
