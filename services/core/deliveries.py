"""Channels, and what is sent through them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

Messenger = Literal["moodle", "canvas"]
DeliveryKind = Literal["message", "digest", "webhook"]
DeliveryState = Literal["pending", "sending", "sent", "failed", "uncertain"]


class Channel(NamedTuple):
    id: int
    kind: Literal["moodle", "canvas", "webhook"]
    url: str


@dataclass(frozen=True)
class CourseChannels:
    messenger: Messenger | None
    webhooks: int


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
