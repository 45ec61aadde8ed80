"""Plans in words: a sentence for the teacher, and tasks for the student."""

from collections.abc import Mapping

from services.core.weekly import Coursework, Lever, WeeklyPlan
from services.core.wording import amount, listed, weekly_ask

_CATCH_UP = "Hand in the work that you have missed, and the next on time."
_REACH_THEM = "Get in touch first, since they have stopped coming. Then ask this:"
_GO_OVER_MARKS = "Go over the feedback on your marked work, and bring me your questions."

BY_SIGN = {
    "recency": WeeklyPlan("Get in touch, and ask what would help them start again."),
    "missing": WeeklyPlan(
        "Ask for the missed work, and agree a date for it.", (_CATCH_UP,), catch_up=True, hand_in=True
    ),
    "marks": WeeklyPlan(
        "Go through the marked work with them before the next assessment.", (_GO_OVER_MARKS,)
    ),
    "accuracy": WeeklyPlan(
        "Go through their wrong answers with them.", ("Try the questions that you got wrong again.",)
    ),
}


def out_of_reach(sign: str | None) -> WeeklyPlan:
    """Says that no plan will do, and what to try for the warning sign behind that."""
    instead = BY_SIGN[sign] if sign else WeeklyPlan("Ask what is in the way.")
    sentence = f"No plan within reach is expected to be enough. {instead.sentence}"
    return WeeklyPlan(sentence, instead.tasks, within_reach=False)


def plan_advice(asks: Mapping[Lever, float], weeks: int, days: float, sign: str | None) -> WeeklyPlan:
    """Students who keep such a pace spread it over `days` a week. `sign` is what worries most."""
    minimums = {kind: round(count) for kind, count in asks.items() if isinstance(kind, str)}
    mark, tasks = asks.get(Coursework.MARK), []
    if sign == "marks":
        tasks.append("Go over the feedback on marked work, and ask about anything that is unclear.")
    if Coursework.NEXT in asks:
        aim = f", aiming for at least {mark:.0%}" if mark else ""
        tasks.append(f"Hand in the next assessment on time{aim}.")
    if Coursework.MISSED in asks:
        tasks.append("Hand in any missed work.")
    if minimums:
        period = f"the next {weeks} weeks" if weeks > 1 else "the next week"
        pace = listed([weekly_ask(count, kind) for kind, count in minimums.items()])
        days = min(round(days), max(minimums.values()))
        spread = f", spread over {amount(days, 'day')}" if days > 1 else ""
        tasks.append(f"For {period}, {pace}{spread}.")
    sentence = " ".join([_REACH_THEM, *tasks] if sign == "recency" else tasks)
    return WeeklyPlan(
        sentence, tuple(tasks), minimums, Coursework.MISSED in asks, Coursework.NEXT in asks, mark
    )
