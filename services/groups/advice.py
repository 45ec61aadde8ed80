"""Plans in words: a sentence for the teacher, and tasks for the student."""

from collections.abc import Mapping

from services.core.weekly import Advice
from services.core.wording import actions, amount, listed

_CATCH_UP = "Hand in the work that you have missed, and the next on time."
_GO_OVER_MARKS = "Go over the feedback on your marked work, and bring me your questions."

FIRST_CATCH_UP = Advice("Start with the missed work.", (_CATCH_UP,), catch_up=True)
BY_SIGN = {
    "recency": Advice("Get in touch, and ask what would help them start again."),
    "missing": Advice("Ask for the missed work, and agree a date for it.", (_CATCH_UP,), catch_up=True),
    "marks": Advice("Go through the marked work with them before the next assessment.", (_GO_OVER_MARKS,)),
    "accuracy": Advice(
        "Go through their wrong answers with them.", ("Try the questions that you got wrong again.",)
    ),
}


def out_of_reach(sign: str | None) -> Advice:
    """Says that no pace will do, and what to try for the warning sign behind that."""
    instead = BY_SIGN[sign] if sign else Advice("Ask what is in the way.")
    sentence = f"No pace within reach is expected to be enough. {instead.sentence}"
    return Advice(sentence, instead.tasks, within_reach=False)


def pace_advice(minimums: Mapping[str, int], weeks: int, days: float, catch_up: bool = False) -> Advice:
    period = f"the next {weeks} weeks" if weeks > 1 else "the next week"
    pace = listed([actions(count, kind) for kind, count in minimums.items()])
    spread = f", spread over {amount(round(days), 'day')}" if round(days) > 1 else ""
    ask = f"aim for at least {pace} a week{spread}" if minimums else "keep up the present pace"
    task = f"For {period}, {ask}."
    if catch_up:
        return Advice(
            f"Hand in the missed work, and the next on time. {task}", (_CATCH_UP, task), dict(minimums), True
        )
    return Advice(task, (task,), dict(minimums))


def first_step_advice(kind: str, count: int) -> Advice:
    task = f"Start with {actions(count, kind)} a week."
    return Advice(task, (task,), {kind: count})
