"""Weekly plans in words: advice for the teacher, and tasks for the student."""

from typing import TYPE_CHECKING

from services.core.activities import weekly_ask
from services.core.language import N_, _, format_list, format_percent, ngettext
from services.core.reasons import WarningSign

if TYPE_CHECKING:
    from services.core.weekly import WeeklyPlan

_REMEDY_FOR_TEACHER: dict[WarningSign, str] = {
    "recency": N_("Get in touch, and ask what would help them start again."),
    "missing": N_("Ask for the missed work, and agree a date for it."),
    "marks": N_("Go through the marked work with them before the next assessment."),
    "accuracy": N_("Go through their wrong answers with them."),
}
_REMEDY_FOR_STUDENT: dict[WarningSign, str] = {
    "missing": N_("Hand in the work that you have missed, and the next on time."),
    "marks": N_("Go over the feedback on your marked work, and bring me your questions."),
    "accuracy": N_("Try the questions that you got wrong again."),
}


def for_teacher(plan: "WeeklyPlan") -> str:
    """Word the whole plan as one paragraph."""
    if plan.written_sentence is not None:
        return plan.written_sentence
    sentences = []
    if not plan.within_reach:
        sentences.append(_("No plan within reach is expected to be enough."))
    if plan.get_in_touch:
        sentences.append(_("Get in touch first, since they have stopped coming. Then ask this:"))
    if plan.remedy:
        sentences.append(_(_REMEDY_FOR_TEACHER[plan.remedy]))
    elif plan.within_reach:
        sentences += _asks(plan)
    else:
        sentences.append(_("Ask what is in the way."))
    if plan.concepts:
        names = [plan.concept_name(concept) for concept in plan.concepts]
        sentences.append(_("Go over %(concepts)s.", concepts=format_list(names)))
    return " ".join(sentences)


def for_student(plan: "WeeklyPlan") -> tuple[str, ...]:
    """Word the plan as a list of tasks, which never mention risk or groups."""
    if plan.written_sentence is not None:
        return plan.written_tasks
    if plan.remedy:
        tasks = [_(_REMEDY_FOR_STUDENT[plan.remedy])] if plan.remedy in _REMEDY_FOR_STUDENT else []
    else:
        tasks = _asks(plan)
    for concept in plan.concepts:
        name = plan.concept_name(concept)
        tasks.append(_("Go over %(concept)s, then try its questions again.", concept=name))
    return tuple(tasks)


def _asks(plan: "WeeklyPlan") -> list[str]:
    tasks = []
    if plan.go_over_feedback:
        tasks.append(_("Go over the feedback on marked work, and ask about anything that is unclear."))
    if plan.hand_in and plan.mark:
        mark = format_percent(plan.mark)
        tasks.append(_("Hand in the next assessment on time, aiming for at least %(mark)s.", mark=mark))
    elif plan.hand_in:
        tasks.append(_("Hand in the next assessment on time."))
    if plan.catch_up:
        tasks.append(_("Hand in any missed work."))
    if plan.minimums:
        tasks.append(_pace(plan))
    return tasks


def _pace(plan: "WeeklyPlan") -> str:
    asks = format_list([weekly_ask(count, activity) for activity, count in plan.minimums.items()])
    if plan.days == 1:
        return ngettext(
            "For the next week, %(asks)s.", "For the next %(count)s weeks, %(asks)s.", plan.weeks, asks=asks
        )
    return ngettext(
        "For the next week, %(asks)s, spread over %(days)s.",
        "For the next %(count)s weeks, %(asks)s, spread over %(days)s.",
        plan.weeks,
        asks=asks,
        days=ngettext("%(count)s day", "%(count)s days", plan.days),
    )
