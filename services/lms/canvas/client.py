"""Calls to Canvas's REST API, one at a time. The token goes to the site's own address and nowhere else."""

import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from services.core.errors import InputError
from services.core.fetching import LmsAccount
from services.events.values import dig
from services.lms.http import CallError, HttpReply, TokenError, TransientError, call, origin

Model = TypeVar("Model", bound=BaseModel)
Query = Mapping[str, Any]

PAGE_SIZE = 100  # the most that Canvas gives
THROTTLED_WAITS = (0.5, 1, 2)  # in seconds; a quota fills again within a few
MAX_REDIRECTS = 5
SLOW_SECONDS = 60


class Resource(NamedTuple):
    """Something that is read from Canvas, and the permission for it, by its name on Canvas's own page."""

    name: str
    permission: str


class RefusedError(CallError):
    """Canvas does not give this token something, or has no such thing."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def is_throttled(reply: HttpReply) -> bool:
    """Say whether the token's quota is spent. Older releases say so with a 403."""
    return reply.status == 429 or (reply.status == 403 and b"Rate Limit Exceeded" in reply.body)


def with_query(path: str, query: Query) -> str:
    return f"{path}?{httpx.QueryParams(query)}" if query else path


def parse(model: type[Model], value: Any, resource: Resource) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:  # its own message could quote a student's data
        field = ".".join(map(str, error.errors()[0]["loc"])) or "the whole reply"
        raise CallError(f"Canvas's reply about {resource.name} is not as documented: see {field}.") from None


class CanvasClient:
    def __init__(self, account: LmsAccount) -> None:
        self.site = account.url
        self._headers = {"Authorization": f"Bearer {account.token}", "Accept": "application/json"}

    def get(self, model: type[Model], resource: Resource, path: str, query: Query | None = None) -> Model:
        reply = self._send(resource, "GET", with_query(path, query or {}))
        return parse(model, reply.json(), resource)

    def post(self, model: type[Model], resource: Resource, path: str, body: Query) -> Model:
        return parse(model, self._send(resource, "POST", path, json=body).json(), resource)

    def get_all(
        self, model: type[Model], resource: Resource, path: str, query: Query | None = None
    ) -> list[Model]:
        first = with_query(path, {"per_page": PAGE_SIZE, **(query or {})})
        return [each for page, _ in self.pages(model, resource, first) for each in page]

    def pages(
        self,
        model: type[Model],
        resource: Resource,
        first: str,
        seconds: float | None = None,
        inside: str = "",
    ) -> Iterator[tuple[list[Model], str | None]]:
        """Yield each page of a list, with the address of the next. A few lists come `inside` an object."""
        url: str | None = first
        followed = set()
        while url:
            if url in followed:
                raise CallError(f"Canvas's pages of {resource.name} go round in a circle.")
            followed.add(url)
            reply = self._send(resource, "GET", url, seconds=seconds)
            rows = dig(reply.json(), inside) if inside else reply.json()
            if not isinstance(rows, list):
                raise CallError(f"Canvas's reply about {resource.name} is not a list.")
            url = reply.next_url
            yield [parse(model, row, resource) for row in rows], url

    def download(self, resource: Resource, url: str) -> bytes:
        """Fetch a file. Canvas redirects to a file store, whose signed address needs no token."""
        base = self.site
        for _ in range(MAX_REDIRECTS + 1):
            try:
                url = str(httpx.URL(base).join(url))
                host = origin(url)
            except (httpx.InvalidURL, InputError):
                raise CallError(
                    f"Canvas gave an address for {resource.name} that is no web address."
                ) from None
            if host.startswith("http:") and self.site.startswith("https:"):
                raise CallError(f"Canvas gave an address for {resource.name} that has no TLS.")
            is_canvas = host == origin(self.site)
            try:
                reply = call("GET", url, seconds=SLOW_SECONDS, headers=self._headers if is_canvas else {})
            except CallError as error:
                raise error if is_canvas else CallError(str(error)) from None  # Canvas itself is not away
            if reply.status == 200:
                return reply.body
            if "Location" not in reply.headers:
                raise CallError(f"{host} answered HTTP {reply.status} when asked for {resource.name}.")
            base, url = url, reply.headers["Location"]
        raise CallError(f"The download of {resource.name} was redirected more than {MAX_REDIRECTS} times.")

    def _send(self, resource: Resource, method: str, url: str, **options: Any) -> HttpReply:
        # A link can name the site by another of its names, or by what a proxy hides. Only its path is taken.
        url = origin(self.site) + "/" + httpx.URL(url).raw_path.decode().lstrip("/")
        for wait in (*THROTTLED_WAITS, None):
            reply = call(method, url, headers=self._headers, **options)
            if not is_throttled(reply):
                break
            if wait is None or reply.wait_seconds() > max(THROTTLED_WAITS):
                raise TransientError("Canvas asked us to slow down.", reply.wait_seconds())
            time.sleep(reply.wait_seconds() or wait)
        if not 200 <= reply.status < 300:
            raise _failure(resource, method, url, reply)
        return reply


def _failure(resource: Resource, method: str, url: str, reply: HttpReply) -> CallError:
    status = reply.status
    answered = f"Canvas answered HTTP {status} when asked for {resource.name}."
    if status in (401, 403) and b"nsufficient scopes" in reply.body:
        route = f"{method} {httpx.URL(url).path}"
        return RefusedError(f"The token's developer key lacks the scope for {route}.", status)
    # Canvas refuses a permission with a 401 too. Only a bad token gets this header.
    if status == 401 and "WWW-Authenticate" in reply.headers:
        return TokenError("Canvas refuses the token: it has expired, was deleted, or is mistyped.")
    if status in (401, 403):
        advice = f'Give its account the permission "{resource.permission}".'
        return RefusedError(f"The token may not read {resource.name}. {advice}", status)
    if status in (404, 409):
        return RefusedError(answered, status)
    if status in (408, 502, 503, 504):
        return TransientError(answered, reply.wait_seconds())
    if 300 <= status < 400:
        return CallError(f"{answered} That is a redirect, so the address is not the site's own.")
    return CallError(answered)
