"""What a reader is told of the course that a file is for."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from services.core.readings import Assessment
from services.core.uploads import Member, StoredScore


@dataclass(frozen=True)
class KnownCourse:
    """Only what the course's teacher may know, since a reader's messages can show it."""

    key: str = ""
    timezone: str = "UTC"
    ends_on: date | None = None
    export_kinds: Collection[str] = ()  # of its LMS; none if we do not know which that is
    members: Sequence[Member] = ()
    assessments: Mapping[str, Assessment] = field(default_factory=dict)
    assessments_of: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by question
    load_scores: Callable[[], Sequence[StoredScore]] = tuple  # oldest first; few readers need them

    def assessments_named(self, name: str) -> list[Assessment]:
        wanted = name.casefold().split()
        return [each for each in self.assessments.values() if (each.name or "").casefold().split() == wanted]
