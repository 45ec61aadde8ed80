"""Imports, and what making or undoing one changes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Literal, TypeVar, get_args
from uuid import UUID

Key = TypeVar("Key")
Value = TypeVar("Value")

MAX_EXAMPLES = 5

ChangedThing = Literal[
    "people",
    "aliases",
    "answers",
    "marks",
    "scores",
    "activity",
    "assessments",
    "questions",
    "placements",
    "concepts",
    "links",
    "course",
]
# "overruled": the file says otherwise, but the LMS or an edit made by hand stands.
Difference = Literal["new", "changed", "removed", "unchanged", "overruled"]


@dataclass(frozen=True)
class ImportOrigin:
    """Where an upload came from."""

    file_name: str | None = None
    teacher_id: int | None = None
    upload_key: UUID | None = None  # of the preview that was confirmed, which imports only once


@dataclass(frozen=True)
class StoredImport:
    id: int
    kind: str
    file_name: str | None
    rows: int
    imported_at: datetime | None  # None if it stands for the files from before imports were recorded
    assessment: str | None
    by_teacher: bool
    teacher_name: str | None
    finished: bool
    reaches_beyond_course: bool  # it joins people's ids, or is a `course` file


@dataclass
class ChangeCount:
    thing: ChangedThing
    difference: Difference
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class ImportChanges:
    """How many things of each kind are new, changed and so on, with the first few as examples."""

    counts: dict[tuple[ChangedThing, Difference], ChangeCount] = field(default_factory=dict)
    other_runs: list[str] = field(default_factory=list)  # the linked courses that change too
    endangered_plans: int = 0  # that students have been given, and that may end

    def add(
        self, thing: ChangedThing, difference: Difference, count: int, examples: Iterable[str] = ()
    ) -> None:
        if count:
            counted = self.counts.setdefault((thing, difference), ChangeCount(thing, difference))
            counted.count += count
            counted.examples += islice(examples, MAX_EXAMPLES - len(counted.examples))

    def add_all(self, thing: ChangedThing, difference: Difference, named: Collection[str]) -> None:
        self.add(thing, difference, len(named), named)

    def compare(
        self,
        thing: ChangedThing,
        before: Mapping[Key, Value],
        after: Mapping[Key, Value],
        describe: Callable[[Key, Value | None, Value | None], str],
    ) -> None:
        """Count what differs. `describe` words an example from its key and its values before and after."""
        found: dict[Difference, list[Key]] = {
            "new": [key for key in after if key not in before],
            "changed": [key for key in after if key in before and before[key] != after[key]],
            "removed": [key for key in before if key not in after],
        }
        for difference, keys in found.items():
            examples = (describe(key, before.get(key), after.get(key)) for key in keys)
            self.add(thing, difference, len(keys), examples)

    def count(self, thing: ChangedThing, difference: Difference) -> int:
        return counted.count if (counted := self.counts.get((thing, difference))) else 0

    def __iter__(self) -> Iterator[ChangeCount]:
        for thing in get_args(ChangedThing):
            for difference in get_args(Difference):
                if counted := self.counts.get((thing, difference)):
                    yield counted

    @property
    def changes_nothing(self) -> bool:
        return all(each.difference in ("unchanged", "overruled") for each in self)
