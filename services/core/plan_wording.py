"""Weekly plans in words: advice for the teacher, and tasks for the student."""

from typing import TYPE_CHECKING

from services.core.activities import weekly_ask
from services.core.language import N_, _, format_day, format_list, format_percent, ngettext
from services.core.reasons import WarningSign

if TYPE_CHECKING:
    from services.core.weekly import NamedWork, WeeklyPlan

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
    if plan.marks_unmatched:
        sentences.append(_("No similar student before has scored as high as this plan asks."))
    if plan.get_in_touch and plan.not_started:
        sentences.append(_("Get in touch first, since they have not started. Then ask this:"))
    elif plan.get_in_touch:
        sentences.append(_("Get in touch first, since they have stopped coming. Then ask this:"))
    elif plan.marks_unmatched:
        sentences.append(_("Talk to them first about what help they need. Then ask this:"))
    if plan.remedy and plan.not_started:
        sentences.append(_("Get in touch, and ask what would help them start."))
    elif plan.remedy:
        sentences.append(_(_REMEDY_FOR_TEACHER[plan.remedy]))
    elif plan.within_reach:
        sentences += _asks(plan)
    else:
        sentences.append(_("Ask what is in the way."))
    if plan.refer or plan.marks_unmatched:
        sentences.append(_("Consider referring them to student support."))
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
    if plan.come_back:
        tasks.append(_("Open the course as soon as you can, and see where it has got to."))
    if plan.go_over_feedback:
        tasks.append(_("Go over the feedback on marked work, and ask about anything that is unclear."))
    if plan.hand_in:
        tasks += _work(plan)
    if plan.missed_work:
        titles = format_list([_title(work) for work in plan.missed_work])
        tasks.append(_("Hand in the missed work: %(assessments)s.", assessments=titles))
    elif plan.catch_up:
        tasks.append(_("Hand in any missed work."))
    if plan.minimums:
        tasks.append(_pace(plan))
    if plan.own_share_right:
        tasks.append(_("Keep getting at least as many of your answers right as you have so far."))
    elif plan.share_right:
        tasks.append(
            ngettext(
                "Over the next week, aim to get at least %(share)s of your answers right.",
                "Over the next %(count)s weeks, aim to get at least %(share)s of your answers right.",
                plan.weeks,
                share=format_percent(plan.share_right),
            )
        )
    if plan.keep_up:
        tasks.append(_("Keep up anything that you already do beyond this."))
    return tasks


def _work(plan: "WeeklyPlan") -> list[str]:
    """Ask for the coming assessments, and for a mark in them."""
    mark = format_percent(plan.mark) if plan.mark and not plan.own_mark else None
    if mark and not (plan.hand_in_all or plan.next_work):
        return [_("Hand in the next assessment on time, aiming for at least %(mark)s.", mark=mark)]
    if plan.own_mark:
        return [_hand_in(plan), _("Keep your marks at least as high as they have been.")]
    return [_hand_in(plan), *([_("Aim for a mark of at least %(mark)s.", mark=mark)] if mark else [])]


def _hand_in(plan: "WeeklyPlan") -> str:
    work = plan.next_work
    named = {"assessment": _title(work), "day": format_day(work.due)} if work and work.due else None
    if not plan.hand_in_all:
        if named:
            return _("Hand in %(assessment)s by %(day)s.", **named)
        return _("Hand in the next assessment on time.")
    if named:
        return ngettext(
            "For the next week, hand in every assessment on time, starting with %(assessment)s by %(day)s.",
            "For the next %(count)s weeks, hand in every assessment on time, starting with %(assessment)s "
            "by %(day)s.",
            plan.weeks,
            **named,
        )
    return ngettext(
        "For the next week, hand in every assessment on time.",
        "For the next %(count)s weeks, hand in every assessment on time.",
        plan.weeks,
    )


def _title(work: "NamedWork") -> str:
    return work.name or _("assessment %(id)s", id=work.key)


def _pace(plan: "WeeklyPlan") -> str:
    asks = format_list([weekly_ask(count, activity) for activity, count in plan.stated_minimums.items()])
    days = ngettext("%(count)s day", "%(count)s days", plan.days)
    if plan.hand_in_all:  # the weeks have been given already
        if plan.days == 1:
            return _("In those weeks, %(asks)s.", asks=asks)
        return _("In those weeks, %(asks)s, spread over %(days)s.", asks=asks, days=days)
    if plan.days == 1:
        return ngettext(
            "For the next week, %(asks)s.", "For the next %(count)s weeks, %(asks)s.", plan.weeks, asks=asks
        )
    return ngettext(
        "For the next week, %(asks)s, spread over %(days)s.",
        "For the next %(count)s weeks, %(asks)s, spread over %(days)s.",
        plan.weeks,
        asks=asks,
        days=days,
    )
