"""The one way out: no redirects, no cookies, and limits on time and size."""

import re
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx
import orjson

from services.core.errors import InputError, RecourseError
from services.core.language import _, ngettext

TIMEOUT_SECONDS = 20.0
MAX_REPLY_BYTES = 32 * 2**20
_CONNECT_SECONDS = 5.0
_HOST = re.compile(r"[a-z0-9_.:-]+")
_PAGE_OF_SITE = re.compile(r"[?#]|[^/]/(?:[^/]+\.php|api/v1|courses/\d+|my)(?:/|$)")


class CallError(RecourseError):
    """A call out failed, and would fail again."""


class TransientError(CallError):
    """A call out had no effect, and may work later."""

    def __init__(self, message: str, wait_seconds: int = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class UncertainError(CallError):
    """A call out failed at a point where it may already have had its effect."""


class TokenError(CallError):
    """The LMS no longer takes the token, so every call would fail."""


@dataclass(frozen=True)
class HttpReply:
    status: int
    headers: httpx.Headers
    next_url: str | None
    body: bytes

    def json(self) -> Any:
        """Parse the body. Returns None if it is not JSON."""
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            return None

    def wait_seconds(self) -> int:
        asked = re.fullmatch(r"[0-9]{1,9}", self.headers.get("Retry-After", ""))
        return int(asked[0]) if asked else 0


def origin(url: str) -> str:
    """Return the scheme, host and port. Refuses whatever is not a plain http(s) address."""
    refusal = InputError(_("%(url)s is not an http:// or https:// address.", url=repr(url[:200])))
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, UnicodeError):
        raise refusal from None
    if parsed.userinfo:
        raise InputError(_("An address cannot hold a user name or password."))
    if parsed.scheme not in ("http", "https") or not _HOST.fullmatch(parsed.raw_host.decode()):
        raise refusal
    if not 0 <= (parsed.port or 0) < 2**16:
        raise refusal
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def site_url(url: str) -> str:
    """Check an LMS's front address, and return it in a form to which paths can be added."""
    origin(url)
    if _PAGE_OF_SITE.search(url):
        raise InputError(f"Give the LMS's own address, such as {origin(url)}, and not one of its pages.")
    return url.rstrip("/")


def checked_token(token: str) -> str:
    if not ((token := token.strip()) and token.isascii() and token.isprintable()):
        raise InputError("The token is empty, or holds characters that no LMS token has.")
    return token


def call(method: str, url: str, *, seconds: float | None = None, **content: Any) -> HttpReply:
    site, seconds = origin(url), seconds or TIMEOUT_SECONDS
    timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
    # Built without the client, so that it carries none of the cookies that earlier replies set.
    request = httpx.Request(method, url, extensions={"timeout": timeout.as_dict()}, **content)
    request.headers["User-Agent"] = "Recourse"
    try:
        return _read(_client().send(request, stream=True), time.monotonic() + seconds)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError) as error:
        raise TransientError(
            _("Could not connect to %(site)s: %(reason)s.", site=site, reason=error)
        ) from None
    except httpx.TimeoutException:
        raise UncertainError(
            ngettext(
                "%(site)s did not answer within %(count)s second.",
                "%(site)s did not answer within %(count)s seconds.",
                seconds,
                site=site,
            )
        ) from None
    except httpx.RequestError as error:
        raise UncertainError(
            _("The connection to %(site)s broke (%(reason)s).", site=site, reason=type(error).__name__)
        ) from None


def fetch(what: str, method: str, url: str, **options: Any) -> HttpReply:
    """Call, and insist on success and a JSON object. `what` names the thing asked for."""
    reply = call(method, url, **options)
    if not 200 <= reply.status < 300:
        raise CallError(
            _(
                "%(site)s answered HTTP %(status)s when asked for %(what)s.",
                site=origin(url),
                status=reply.status,
                what=what,
            )
        )
    if not isinstance(reply.json(), dict):
        raise CallError(
            _(
                "%(site)s did not answer with a JSON object when asked for %(what)s.",
                site=origin(url),
                what=what,
            )
        )
    return reply


def _read(response: httpx.Response, deadline: float) -> HttpReply:
    body = bytearray()
    try:
        for chunk in response.iter_bytes():
            body += chunk
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("The reply trickled.")
            if len(body) > MAX_REPLY_BYTES:
                raise UncertainError(
                    _("The reply is over the limit of %(size)s MiB.", size=MAX_REPLY_BYTES // 2**20)
                )
    finally:
        response.close()
    return HttpReply(
        response.status_code, response.headers, response.links.get("next", {}).get("url"), bytes(body)
    )


@cache
def _client() -> httpx.Client:
    # A kept connection that the LMS has closed would look like a message that may have arrived.
    return httpx.Client(limits=httpx.Limits(max_keepalive_connections=0), follow_redirects=False)
