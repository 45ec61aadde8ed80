"""What each type of activity is called, and how a student is asked for it."""

from collections.abc import Callable
from typing import NamedTuple

from services.core.language import N_, _, ngettext


class ActivityWords(NamedTuple):
    name: str  # of its actions, in the plural
    ask: str  # a clause that asks for it; `how_often` is as in "at least twice a week"
    counted: Callable[[float], str]  # a number of its actions


_SYNONYMS = {"forumng": "forum", "ouelluminate": "oucollaborate"}
_WORDS = {
    "questions": ActivityWords(
        N_("answers"),
        N_("answer a question %(how_often)s"),
        lambda count: ngettext("%(count)s answer", "%(count)s answers", count),
    ),
    "assign": ActivityWords(
        N_("assignment actions"),
        N_("work on assignments %(how_often)s"),
        lambda count: ngettext("%(count)s assignment action", "%(count)s assignment actions", count),
    ),
    "book": ActivityWords(
        N_("book views"),
        N_("open the course's books %(how_often)s"),
        lambda count: ngettext("%(count)s book view", "%(count)s book views", count),
    ),
    "externalquiz": ActivityWords(
        N_("external quiz actions"),
        N_("work on the external quizzes %(how_often)s"),
        lambda count: ngettext("%(count)s external quiz action", "%(count)s external quiz actions", count),
    ),
    "forum": ActivityWords(
        N_("forum visits"),
        N_("read or post in the forum %(how_often)s"),
        lambda count: ngettext("%(count)s forum visit", "%(count)s forum visits", count),
    ),
    "glossary": ActivityWords(
        N_("glossary look-ups"),
        N_("use the glossary %(how_often)s"),
        lambda count: ngettext("%(count)s glossary look-up", "%(count)s glossary look-ups", count),
    ),
    "oucollaborate": ActivityWords(
        N_("live session visits"),
        N_("visit the live sessions %(how_often)s"),
        lambda count: ngettext("%(count)s live session visit", "%(count)s live session visits", count),
    ),
    "oucontent": ActivityWords(
        N_("course text views"),
        N_("open the course texts %(how_often)s"),
        lambda count: ngettext("%(count)s course text view", "%(count)s course text views", count),
    ),
    "ouwiki": ActivityWords(
        N_("wiki visits"),
        N_("read or edit the wiki %(how_often)s"),
        lambda count: ngettext("%(count)s wiki visit", "%(count)s wiki visits", count),
    ),
    "page": ActivityWords(
        N_("page views"),
        N_("open the course's pages %(how_often)s"),
        lambda count: ngettext("%(count)s page view", "%(count)s page views", count),
    ),
    "quiz": ActivityWords(
        N_("quiz actions"),
        N_("work on the quizzes %(how_often)s"),
        lambda count: ngettext("%(count)s quiz action", "%(count)s quiz actions", count),
    ),
    "resource": ActivityWords(
        N_("file views"),
        N_("open the course's files %(how_often)s"),
        lambda count: ngettext("%(count)s file view", "%(count)s file views", count),
    ),
    "url": ActivityWords(
        N_("link visits"),
        N_("follow the course's links %(how_often)s"),
        lambda count: ngettext("%(count)s link visit", "%(count)s link visits", count),
    ),
    "video": ActivityWords(
        N_("video actions"),
        N_("play the course's videos %(how_often)s"),
        lambda count: ngettext("%(count)s video action", "%(count)s video actions", count),
    ),
}


def common_type(activity: str) -> str:
    """Return the one type that stands for all those with the same words, such as "forum" for "forumng"."""
    return _SYNONYMS.get(activity, activity)


def actions_name(activity: str) -> str:
    """Name an activity type's actions, as in "forum visits"."""
    if words := _WORDS.get(common_type(activity)):
        return _(words.name)
    return _("%(activity)s actions", activity=activity)


def counted_actions(count: float, activity: str) -> str:
    """Word a number of actions, as in "2.5 forum visits"."""
    if words := _WORDS.get(common_type(activity)):
        return words.counted(count)
    return ngettext(
        "%(count)s %(activity)s action", "%(count)s %(activity)s actions", count, activity=activity
    )


def weekly_ask(count: int, activity: str) -> str:
    """Word a weekly minimum as a clause, as in "use the glossary at least twice a week"."""
    if count == 1:
        how_often = _("at least once a week")
    elif count == 2:
        how_often = _("at least twice a week")
    else:
        how_often = ngettext("at least %(count)s time a week", "at least %(count)s times a week", count)
    if words := _WORDS.get(common_type(activity)):
        return _(words.ask, how_often=how_often)
    return _("use the course's %(activity)s activities %(how_often)s", activity=activity, how_often=how_often)
