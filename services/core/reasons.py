"""Facts about a student that explain a risk or describe a group's typical member, and their wording."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal, assert_never

from babel.numbers import format_decimal

from services.core.activities import counted_actions
from services.core.language import _, current_locale, format_number, format_percent, ngettext

WarningSign = Literal["recency", "missing", "marks", "accuracy"]
"""A long absence, missing work, low marks or mostly wrong answers."""


class ReasonKind(StrEnum):
    """What a reason says. The comments give the meaning of its `value`."""

    NEVER_ACTIVE = auto()
    ABSENT = auto()  # days
    RECENTLY_ACTIVE = auto()
    CAME_BACK = auto()  # since the review found them absent
    MISSING_WORK = auto()  # assessments, of `out_of`
    NO_MISSING_WORK = auto()
    HANDS_IN_LATE = auto()  # days after the class's median
    HANDS_IN_EARLY = auto()  # days before it
    AVERAGE_MARK = auto()  # from 0 to 1
    LATEST_MARK = auto()  # from 0 to 1
    ACCURACY = auto()  # the share of answers right
    ACTIVE_DAYS = auto()  # since the course began
    WEEKLY_DAYS = auto()  # active days a week, lately
    WEEKLY_ACTIONS = auto()  # actions a week, lately
    WEEKLY_ACTIVITY = auto()  # the same, of the one type in `activity`
    NOTHING_STANDS_OUT = auto()
    AS_WRITTEN = auto()  # a stored sentence whose facts are unknown


@dataclass(frozen=True, slots=True)
class Reason:
    """One fact about a student. Its numbers are rounded as they are shown."""

    kind: ReasonKind
    value: float = 0
    usual: float = 0  # the class's median
    out_of: int = 0
    activity: str = ""
    counterpoint: Literal["in_favour", "against"] | None = None  # for a fact that points the other way
    written: str = ""

    def worded(self) -> str:
        """Word the reason in the present language."""
        if self.counterpoint == "in_favour":
            return _("In their favour: %(fact)s", fact=_as_clause(self))
        if self.counterpoint == "against":
            return _("Against that: %(fact)s", fact=_as_clause(self))
        return _as_sentence(self)


def _as_sentence(reason: Reason) -> str:
    value, usual = reason.value, reason.usual
    match reason.kind:
        case ReasonKind.NEVER_ACTIVE:
            return _("No activity since the course began")
        case ReasonKind.ABSENT:
            return ngettext("No activity for %(count)s day", "No activity for %(count)s days", value)
        case ReasonKind.RECENTLY_ACTIVE:
            return _("Active in the last two days")
        case ReasonKind.CAME_BACK:
            return _("Was away, and has been active since")
        case ReasonKind.MISSING_WORK:
            return ngettext(
                "Missing %(missing)s of %(count)s assessment",
                "Missing %(missing)s of %(count)s assessments",
                reason.out_of,
                missing=_ungrouped(value),
            )
        case ReasonKind.NO_MISSING_WORK:
            return _("No work missing")
        case ReasonKind.HANDS_IN_LATE:
            return ngettext(
                "Hands work in %(count)s day after most", "Hands work in %(count)s days after most", value
            )
        case ReasonKind.HANDS_IN_EARLY:
            return ngettext(
                "Hands work in %(count)s day before most", "Hands work in %(count)s days before most", value
            )
        case ReasonKind.AVERAGE_MARK:
            return _("Average mark %(share)s (class: %(usual)s)", **_percentages(reason))
        case ReasonKind.LATEST_MARK:
            return _("Latest mark %(share)s (class: %(usual)s)", **_percentages(reason))
        case ReasonKind.ACCURACY:
            return _("%(share)s of answers right (class: %(usual)s)", **_percentages(reason))
        case ReasonKind.ACTIVE_DAYS:
            return ngettext(
                "Active on %(count)s day so far (class: %(usual)s)",
                "Active on %(count)s days so far (class: %(usual)s)",
                value,
                usual=_ungrouped(usual),
            )
        case ReasonKind.WEEKLY_DAYS:
            return ngettext(
                "Active on %(count)s day a week lately (class: %(usual)s)",
                "Active on %(count)s days a week lately (class: %(usual)s)",
                value,
                usual=_ungrouped(usual),
            )
        case ReasonKind.WEEKLY_ACTIONS:
            return ngettext(
                "%(count)s action a week lately (class: %(usual)s)",
                "%(count)s actions a week lately (class: %(usual)s)",
                value,
                usual=format_number(usual),
            )
        case ReasonKind.WEEKLY_ACTIVITY:
            actions = counted_actions(value, reason.activity)
            return _("%(actions)s a week lately (class: %(usual)s)", actions=actions, usual=_ungrouped(usual))
        case ReasonKind.NOTHING_STANDS_OUT:
            return _("No one thing stands out")
        case ReasonKind.AS_WRITTEN:
            return reason.written
    assert_never(reason.kind)


def _as_clause(reason: Reason) -> str:
    """Word a reason to follow a colon. Those that start with a number read the same as on their own."""
    value, usual = reason.value, reason.usual
    match reason.kind:
        case ReasonKind.NEVER_ACTIVE:
            return _("no activity since the course began")
        case ReasonKind.ABSENT:
            return ngettext("no activity for %(count)s day", "no activity for %(count)s days", value)
        case ReasonKind.RECENTLY_ACTIVE:
            return _("active in the last two days")
        case ReasonKind.MISSING_WORK:
            return ngettext(
                "missing %(missing)s of %(count)s assessment",
                "missing %(missing)s of %(count)s assessments",
                reason.out_of,
                missing=_ungrouped(value),
            )
        case ReasonKind.NO_MISSING_WORK:
            return _("no work missing")
        case ReasonKind.HANDS_IN_LATE:
            return ngettext(
                "hands work in %(count)s day after most", "hands work in %(count)s days after most", value
            )
        case ReasonKind.HANDS_IN_EARLY:
            return ngettext(
                "hands work in %(count)s day before most", "hands work in %(count)s days before most", value
            )
        case ReasonKind.AVERAGE_MARK:
            return _("average mark %(share)s (class: %(usual)s)", **_percentages(reason))
        case ReasonKind.LATEST_MARK:
            return _("latest mark %(share)s (class: %(usual)s)", **_percentages(reason))
        case ReasonKind.ACTIVE_DAYS:
            return ngettext(
                "active on %(count)s day so far (class: %(usual)s)",
                "active on %(count)s days so far (class: %(usual)s)",
                value,
                usual=_ungrouped(usual),
            )
        case ReasonKind.WEEKLY_DAYS:
            return ngettext(
                "active on %(count)s day a week lately (class: %(usual)s)",
                "active on %(count)s days a week lately (class: %(usual)s)",
                value,
                usual=_ungrouped(usual),
            )
    return _as_sentence(reason)


def _percentages(reason: Reason) -> dict[str, str]:
    return {"share": format_percent(reason.value), "usual": format_percent(reason.usual)}


def _ungrouped(value: float) -> str:
    """Write a number with all its decimals and no thousands separator, as in "1234.5"."""
    return format_decimal(value, locale=current_locale(), group_separator=False)
