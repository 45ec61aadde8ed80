"""Plans as sentences for a teacher."""

from collections.abc import Mapping, Sequence

from services.core.weekly import Advice
from services.risk.wording import actions, amount, listed

OUT_OF_REACH = Advice(
    "No pace within reach is expected to be enough. A conversation is likely to help more than a target.",
    within_reach=False,
)
BY_SIGN = {
    "recency": Advice("Get in touch, and ask what would help them start again."),
    "missing": Advice("Ask for the missed work, and agree a date for it.", catch_up=True),
    "marks": Advice("Go through the failed work with them before the next assessment."),
    "accuracy": Advice("Go through their wrong answers with them."),
}


def pace_advice(minimums: Mapping[str, int], weeks: int, days: float, catch_up: bool = False) -> Advice:
    period = f"the next {amount(weeks, 'week')}" if weeks > 1 else "the next week"
    pace = listed([actions(count, kind) for kind, count in minimums.items()])
    spread = f", spread over {amount(round(days), 'day')}" if round(days) > 1 else ""
    ask = f"do at least {pace} a week{spread}" if minimums else "keep up the present pace"
    sentence = f"Hand in the missed work, and for {period} {ask}." if catch_up else f"For {period}, {ask}."
    return Advice(sentence, dict(minimums), catch_up)


def first_step_advice(kind: str, count: int) -> Advice:
    return Advice(f"Start with {actions(count, kind)} a week.", {kind: count})


def concept_advice(concepts: Sequence[str], names: Mapping[str, str]) -> Advice:
    return Advice(f"Go over {listed([names[concept] for concept in concepts])}.", concepts=tuple(concepts))
