"""Plain words for activity types and amounts."""

from collections.abc import Sequence

from services.core.weekly import ANSWERING, AS_KEPT, Coursework

# For each activity type, what one action is called and how to ask for some.
_ACTIONS = {
    ANSWERING: ("answer", "answer a question"),
    "assign": ("assignment action", "work on assignments"),
    "book": ("book view", "open the course's books"),
    "externalquiz": ("external quiz action", "work on the external quizzes"),
    "forum": ("forum visit", "read or post in the forum"),
    "forumng": ("forum visit", "read or post in the forum"),
    "glossary": ("glossary look-up", "use the glossary"),
    "oucollaborate": ("live session visit", "visit the live sessions"),
    "oucontent": ("course text view", "open the course texts"),
    "ouelluminate": ("live session visit", "visit the live sessions"),
    "ouwiki": ("wiki visit", "read or edit the wiki"),
    "page": ("page view", "open the course's pages"),
    "quiz": ("quiz action", "work on the quizzes"),
    "resource": ("file view", "open the course's files"),
    "url": ("link visit", "follow the course's links"),
    "video": ("video action", "play the course's videos"),
}
_STEPS = {
    AS_KEPT: "the other habits that go with it",
    Coursework.NEXT.value: "the next assessment handed in",
    Coursework.MARK.value: "the mark asked for",
    Coursework.MISSED.value: "missed work handed in",
}
FAIRNESS_MEASURES = {
    "risk_error": "Mean risk less the share who did not pass; under 0, risk is understated",
    "missed": "Not flagged, of those who did not pass",
    "false_alarms": "Flagged, of those who passed",
    "out_of_reach": "No plan within reach, of those flagged",
    "asks": "Things that a plan asks for",
    "extra_actions": "Actions a week that a plan adds to the student's pace",
}


def amount(value: float, noun: str) -> str:
    """As in "1 day", "2.5 days" and "40 days"."""
    number = f"{round(value, 1):g}" if value < 10 else f"{value:,.0f}"
    return f"{number} {noun}{'' if number == '1' else 's'}"


def actions(value: float, kind: str) -> str:
    return amount(value, _action(kind))


def lever_name(kind: str) -> str:
    return _STEPS.get(kind) or f"{_action(kind)}s"


def _action(kind: str) -> str:
    return _ACTIONS[kind][0] if kind in _ACTIONS else f"{kind} action"


def weekly_ask(count: int, kind: str) -> str:
    """As in "use the glossary at least twice a week"."""
    verb = _ACTIONS[kind][1] if kind in _ACTIONS else f"use the course's {kind} activities"
    times = {1: "once", 2: "twice"}.get(count, f"{count:,} times")
    return f"{verb} at least {times} a week"


def listed(items: Sequence[str]) -> str:
    if any(" and " in item or ", " in item for item in items):
        return "; ".join(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
