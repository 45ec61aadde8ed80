"""Channels, and what is sent through them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

DeliveryKind = Literal["message", "digest", "webhook"]
DeliveryState = Literal["pending", "sending", "sent", "failed", "uncertain", "dismissed"]

MESSAGE_KEY_PREFIX = "message:"  # before a note's key, in the key of its copy for the inbox


@dataclass(frozen=True)
class Channel:
    id: int
    kind: str  # "webhook", or for messages the kind of the source
    url: str


@dataclass(frozen=True)
class ListedChannel:
    id: int
    source: str
    kind: str
    url: str
    disabled: bool


@dataclass(frozen=True)
class CourseChannels:
    messenger: str | None  # the kind of the source, if messages are set up
    webhooks: int


class Wording(NamedTuple):
    subject: str
    text: str


class Letter(NamedTuple):
    """A delivery to queue. The same key, channel and person again is the same delivery."""

    channel_id: int
    key: str
    person_id: int | None  # whom it is to, or about
    subject: str
    body: str


@dataclass(frozen=True)
class Delivery:
    id: int
    source: str
    course: str
    kind: DeliveryKind
    state: DeliveryState
    recipient: str | None  # None for a webhook
    subject: str
    error: str | None
    attempts: int
    created_at: datetime


@dataclass(frozen=True)
class DigestChoices:
    daily: bool = True
    weekly: bool = True
