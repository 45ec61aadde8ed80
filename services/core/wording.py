"""Plain words for activity types and amounts."""

from collections.abc import Sequence

from services.core.weekly import ANSWERING, MISSED_WORK

_ACTIONS = {
    ANSWERING: "answer",
    "assign": "assignment action",
    "book": "book view",
    "externalquiz": "external quiz action",
    "forumng": "forum action",
    "glossary": "glossary look-up",
    "oucollaborate": "live session action",
    "oucontent": "course text view",
    "ouelluminate": "live session action",
    "ouwiki": "wiki action",
    "page": "page view",
    "resource": "file view",
    "url": "link visit",
}


def amount(value: float, noun: str) -> str:
    """As in "1 day", "2.5 days" and "40 days"."""
    number = f"{round(value, 1):g}" if value < 10 else f"{value:,.0f}"
    return f"{number} {noun}{'' if number == '1' else 's'}"


def actions(value: float, kind: str) -> str:
    return amount(value, _action(kind))


def lever_name(kind: str) -> str:
    return "missed work handed in" if kind == MISSED_WORK else f"{_action(kind)}s"


def _action(kind: str) -> str:
    return _ACTIONS.get(kind, f"{kind} action")


def listed(items: Sequence[str]) -> str:
    if any(" and " in item or ", " in item for item in items):
        return "; ".join(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
