"""Saying what a difference between the arms shows."""

from collections.abc import Sequence
from datetime import date

from services.core.language import _, format_day
from services.core.pilots import MIN_STUDENTS_IN_ARM, ArmDifference, Look, LookResult, PilotOutcome
from services.flows.pilot.reports import PilotConclusion, PilotEffect
from services.pilot import intervals
from services.pilot.intervals import Interval


def conclude_for_course(outcome: PilotOutcome, results: Sequence[LookResult], next_look: date) -> PilotEffect:
    """Describe the latest look at an outcome."""
    if not (looks := [result for result in results if result.outcome is outcome]):
        sentence = (
            _("Too early to tell. Passing is compared once the course is over and its results are in.")
            if outcome is PilotOutcome.PASSING
            else _("Too early to tell. The first look is on %(day)s.", day=format_day(next_look))
        )
        return PilotEffect(outcome=outcome, conclusion=PilotConclusion.TOO_EARLY, sentence=sentence)
    look, difference = looks[-1].look, looks[-1].difference
    if difference is None and look is Look.FINAL:
        sentence = _("Nothing to compare: too few students did graded work of this kind during the wait.")
        return PilotEffect(outcome=outcome, conclusion=PilotConclusion.NO_DATA, sentence=sentence, look=look)
    interval = intervals.interval_at(look, difference) if difference else None
    effect = _conclude(outcome, difference, interval).model_copy(update={"look": look})
    if look is Look.HALFWAY and (difference is None or effect.conclusion is PilotConclusion.UNCLEAR):
        effect.conclusion = PilotConclusion.TOO_EARLY
        effect.sentence = _("Too early to tell. The final look is on %(day)s.", day=format_day(next_look))
    return effect


def conclude_for_pool(outcome: PilotOutcome, results: Sequence[LookResult]) -> PilotEffect:
    """Describe an outcome over many courses. Only final looks count, so each course is added once."""
    finals = [each for each in results if (each.outcome, each.look) == (outcome, Look.FINAL)]
    if not (differences := [each.difference for each in finals if each.difference]):
        sentence = _("Too early to tell. No pilot has a final result for this yet.")
        return PilotEffect(outcome=outcome, conclusion=PilotConclusion.TOO_EARLY, sentence=sentence)
    pooled = intervals.pool(differences)
    return _conclude(outcome, pooled, intervals.pooled_interval(pooled))


def _conclude(
    outcome: PilotOutcome, difference: ArmDifference | None, interval: Interval | None
) -> PilotEffect:
    if difference is None or interval is None:
        sentence = _(
            "Too few students to tell. Each side needs at least %(least)s.", least=MIN_STUDENTS_IN_ARM
        )
        students = difference.students if difference else 0
        return PilotEffect(
            outcome=outcome, conclusion=PilotConclusion.TOO_FEW, sentence=sentence, students=students
        )
    low, high = interval
    if low > 0:
        conclusion, sentence = PilotConclusion.HELPED, _("The advice helped.")
    elif high < 0:
        conclusion, sentence = PilotConclusion.HARMED, _("The advice did harm.")
    else:
        conclusion = PilotConclusion.UNCLEAR
        sentence = _(
            "Cannot tell. The difference could be chance, which does not show that there is no effect."
        )
    return PilotEffect(
        outcome=outcome,
        conclusion=conclusion,
        sentence=sentence,
        effect=difference.effect,
        low=low,
        high=high,
        mean_later=difference.mean_later,
        students=difference.students,
    )
