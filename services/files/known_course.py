"""What a reader is told of the course that a file is for."""

from collections.abc import Sequence
from dataclasses import dataclass

from services.core.uploads import Member


@dataclass(frozen=True)
class KnownCourse:
    """Only what the course's teacher may know, since a reader's messages can show it."""

    timezone: str = "UTC"
    members: Sequence[Member] = ()
