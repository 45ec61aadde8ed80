"""Changes to what linked runs share, stored as facts and worded when they are shown."""

from typing import Literal, NamedTuple

from services.core.language import N_, _, ngettext

MapChangeKind = Literal[
    "linked",
    "unlinked",
    "added",
    "renamed",
    "merged",
    "removed",
    "prerequisite",
    "related",
    "no_link",
    "questions",
]

_WORDING = {
    "linked": N_("The two courses are linked."),
    "unlinked": N_("The two courses are unlinked."),
    "added": N_("“%(first)s” is added."),
    "renamed": N_("“%(first)s” is renamed “%(second)s”."),
    "merged": N_("“%(first)s” is merged into “%(second)s”."),
    "removed": N_("“%(first)s” is removed."),
    "prerequisite": N_("“%(first)s” now comes before “%(second)s”."),
    "related": N_("“%(first)s” is now related to “%(second)s”."),
    "no_link": N_("“%(first)s” is no longer linked to “%(second)s”."),
}


class MapChange(NamedTuple):
    kind: MapChangeKind
    first: str = ""  # a concept's name at the time, as is the next
    second: str = ""
    questions: int = 0

    def word(self) -> str:
        if self.kind == "questions":
            return ngettext(
                "The concepts of %(count)s shared question change.",
                "The concepts of %(count)s shared questions change.",
                self.questions,
            )
        return _(_WORDING[self.kind], first=self.first, second=self.second)
