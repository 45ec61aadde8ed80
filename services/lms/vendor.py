"""All that differs from one LMS to another. `PlainVendor` and `PlainLti` give the usual answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Protocol

from services.core.fetching import CourseChoice, FetchedPart, FetchOrder, LmsAccount
from services.core.readings import Role
from services.core.records import LmsSections
from services.core.snapshots import PluginSite


class Vendor(Protocol):
    name: str
    export_kinds: tuple[str, ...]  # the kinds of import that are this LMS's own files
    roster_calls_staff_learners: bool
    sends_statement_ids: bool
    sends_json_media_type: bool  # with its Caliper events
    signs_events: bool

    @property
    def lti(self) -> "LtiDialect": ...

    @property
    def messenger(self) -> "Messenger | None": ...

    @property
    def sends_messages(self) -> bool: ...

    @property
    def fetcher(self) -> "Fetcher | None": ...

    @property
    def plugin(self) -> "Plugin | None": ...

    @property
    def has_plugin(self) -> bool: ...


class LtiDialect(Protocol):
    """How an LMS registers tools, and names its courses, people and roles."""

    custom_fields: Mapping[str, str]  # what we ask it to add to each launch
    shared_configuration_urls: tuple[str, ...]  # trusted at registration, though not on the invited site
    ids_in_custom_fields: bool  # a teacher can then set them, and a roster has them only for a link
    subject_is_imported_alias: bool  # an imported roster ties a person's LTI subject to their events
    deploys_many_times: bool  # each installation of an invited registration is a deployment of its own

    def usual_addresses(self, site: str) -> dict[str, str]:
        """Return the fields of a `Registration` that follow from the site's address."""

    def tool_configuration(self, launch_url: str, *, needs_email: bool) -> dict[str, Any]:
        """Return what dynamic registration must say beyond the standard."""

    def course_key(self, context_id: str, roster_url: str | None, return_url: str | None) -> str:
        """Return the id that events give to a launch's course."""

    def person_ids(self, subject: str, custom: Mapping[str, str]) -> tuple[str | None, tuple[str, ...]]:
        """Return the id that events give to a person, if it can be told, and their aliases."""

    def is_short_for(self, stored_key: str, key: str) -> bool:
        """Say whether a stored id is this one cut short, which makes it somebody else's."""

    def sections(self, custom: Mapping[str, Any]) -> LmsSections | None:
        """Return what the custom fields say of a person's sections, if anything."""

    def token_advice(self, status: int) -> str | None:
        """Say what to do when the LMS answers a request for an access token with this HTTP status."""

    def launch_role(self, roles: list[Any]) -> Role: ...

    def roster_role(self, roles: list[Any]) -> Role: ...


@dataclass(frozen=True)
class Message:
    id: str  # the same on every retry
    recipient: str  # the LMS's numeric user id
    course: str | None
    subject: str
    text: str
    sender: str | None = None  # a teacher's user id. Only a plugin can send as them


class Messenger(Protocol):
    """How a message reaches someone's inbox in an LMS."""

    max_bytes: int
    lti_subject_is_user_id: bool  # so a launch or a roster tells how to address a person

    def body(self, subject: str, text: str) -> str:
        """Return the text as it is sent, which is what `max_bytes` limits."""

    def send(self, site: str, token: str, message: Message) -> None:
        """Send a message or raise a `CallError`. Only a `TransientError` makes it safe to send again."""

    def course_url(self, site: str, course: str, link_id: str | None) -> str:
        """Return the LMS's page from which a teacher or a student opens Recourse."""

    def reply_url(self, site: str, course: str, user_id: str, name: str) -> str:
        """Return the LMS's page on which someone writes to this user."""


class Fetcher(Protocol):
    """How courses are read from an LMS's API with a token. Each method may raise a `CallError`."""

    def name_account(self, account: LmsAccount) -> str:
        """Return the name of the user whose token it is."""

    def list_courses(self, account: LmsAccount, choice: CourseChoice) -> list[str]: ...

    def fetch_course(self, account: LmsAccount, order: FetchOrder) -> Iterator[FetchedPart]:
        """Yield what may have changed, in one or more parts. Any part's state can begin the next fetch."""


@dataclass(frozen=True)
class MenuLaunch:
    """Someone who opened Recourse from a course's menu. Ids are those that the plugin's snapshots use."""

    id: str
    made_at: datetime  # by the LMS's clock
    expires_at: datetime
    course: str
    person: str
    name: str | None
    role: Literal["teacher", "student"]
    sections: LmsSections | None  # so that a tutor's limit holds before any snapshot has told of it
    language: str | None = None  # in which the LMS is showing the course


class Plugin(Protocol):
    """Our own plugin in an LMS. It sends snapshots, signs launches and takes signed notes."""

    @property
    def messenger(self) -> Messenger:
        """Return the messenger whose token is the site's signing key. It drops a repeated message."""

    def write_zip(self, path: Path) -> int:
        """Write the package that the LMS installs, and return how many files it has."""

    def read_site(self, url: str, secret: str) -> PluginSite:
        """Check the address that the plugin gave, and derive its signing key from the source's secret."""

    def launch_url(self, site: str, course: str) -> str:
        """Return the plugin's page from which a teacher or a student opens Recourse."""

    def practice_url(self, site: str, course: str, questions: Sequence[str]) -> str:
        """Return the plugin's page that asks these questions in turn."""

    def practice_setup_url(self, site: str, course: str) -> str:
        """Return the plugin's page on which a teacher opens questions for practice."""

    def verify_launch(self, token: str, sites: Sequence[PluginSite]) -> MenuLaunch:
        """Read a launch that one of the sites signed, or raise an `AuthenticationError`."""
