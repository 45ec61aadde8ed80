"""Why a student's risk is what it is: the facts that move it furthest from a typical classmate's."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from services.core.activities import common_type
from services.core.reasons import Reason, ReasonKind
from services.core.weekly import NAVIGATION, WORSE_THAN_AVERAGE
from services.risk.behind import has_started
from services.risk.features import COMMON, FAMILIES, columns_of
from services.risk.ranking import RankingModel
from services.risk.scoring import Model, for_class
from services.risk.standing import RECENT_WEEKS, Standing

_LEAST_THIRD_EFFECT = 0.1  # in log odds; a third reason with less effect is left out
_LEAST_EFFECT = 1e-6  # a fact that the model ignores can still be a reason, after all the others
_SHARES = {
    "marks": ReasonKind.AVERAGE_MARK,
    "last mark": ReasonKind.LATEST_MARK,
    "accuracy": ReasonKind.ACCURACY,
}


def median(values: np.ndarray) -> float:
    """Return the median of the known values, or NaN if there are none."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan


class ClassMeasures:
    """Each student's value of each measure, and the class's median."""

    def __init__(self, classmates: Standing) -> None:
        self._class = classmates
        self._expected = len(classmates.expected)
        self.values = {
            "recency": np.where(has_started(classmates), classmates.idle_days, np.inf),
            "missing": classmates.missing,
            "delay": classmates.delay,
            "marks": classmates.mark,
            "last mark": classmates.last_mark,
            "accuracy": classmates.accuracy,
            "days": classmates.days_pace,
            "pace": classmates.pace.sum(axis=1),
            "total": classmates.active_days,
            **{f"pace {name}": classmates.pace_in(name) for name in classmates.types},
        }
        self.usual = {measure: median(values) for measure, values in self.values.items()}

    def side(self, measure: str) -> np.ndarray:
        """Give each student 1 if worse off than the class, -1 if better, and 0 if it is not worth saying."""
        values, usual = self.values[measure], self.usual[measure]
        side = (values < usual).astype(int) - (values > usual)
        match measure:
            case "recency":
                return np.where(np.abs(np.minimum(values, 1000) - min(usual, 1000)) >= 3, -side, 0)
            case "missing":
                return np.where(values > 0, 1, -bool(self._expected))
            case "delay":  # missing work counts as late, and is its own reason
                return np.sign(np.nan_to_num(values)) * (np.abs(values) >= 1) * (self._class.missing == 0)
            case "last mark":
                return side * (values != self._class.mark)
            case "total":
                return side * (values > 0)
            case "marks" | "accuracy":
                return side
        # A long absence already says that every rate is zero, and a rare activity is nobody's shortfall.
        return side * (self._class.idle_days < 7 * RECENT_WEEKS) * (np.maximum(values, usual) >= 1)

    def reason_for_student(self, measure: str, row: int) -> Reason:
        return self.reason(measure, float(self.values[measure][row]))

    def reason(self, measure: str, value: float) -> Reason:
        """State a value of a measure as a reason, beside the class's median."""
        usual = self.usual[measure]
        match measure:
            case "recency" if np.isinf(value):
                return Reason(ReasonKind.NEVER_ACTIVE)
            case "recency" if value > 1:
                return Reason(ReasonKind.ABSENT, _rounded(value))
            case "recency":
                return Reason(ReasonKind.RECENTLY_ACTIVE)
            case "missing" if value:
                return Reason(ReasonKind.MISSING_WORK, round(value), out_of=self._expected)
            case "missing":
                return Reason(ReasonKind.NO_MISSING_WORK)
            case "delay":
                kind = ReasonKind.HANDS_IN_LATE if value > 0 else ReasonKind.HANDS_IN_EARLY
                return Reason(kind, _rounded(abs(value)))
            case "marks" | "last mark" | "accuracy":
                return Reason(_SHARES[measure], round(100 * value) / 100, round(100 * usual) / 100)
            case "days":
                return Reason(ReasonKind.WEEKLY_DAYS, _rounded(value), round(usual, 1))
            case "pace":
                return Reason(ReasonKind.WEEKLY_ACTIONS, _rounded(value), round(usual))
            case "total":
                return Reason(ReasonKind.ACTIVE_DAYS, _rounded(value), round(usual))
        activity = common_type(measure.removeprefix("pace "))
        return Reason(ReasonKind.WEEKLY_ACTIVITY, _rounded(value), round(usual, 1), activity=activity)


def _rounded(value: float) -> float:
    """Round as far as a reason shows, so that a change too small to see does not make a review differ."""
    return round(value, 1 if value < 10 else 0)


def main_reasons(
    model: Model, standing: Standing, features: np.ndarray, at_risk: np.ndarray
) -> list[tuple[Reason, ...]]:
    """Find what raises the risk most for each student at risk, and what lowers it most for the others."""
    class_model = for_class(model, standing)
    if isinstance(model, RankingModel):  # it flags few, and praise would misdescribe the next in line
        at_risk = at_risk | (class_model.risk(features) >= WORSE_THAN_AVERAGE)
    families = {name: columns_of(*columns) for name, columns in FAMILIES.items()}
    families["marks"] = columns_of("mark", "mark_floor", "pass_mark")
    families["last mark"] = columns_of("last_mark", "last_mark_floor")
    for column, name in enumerate(class_model.types, len(COMMON)):
        if name in standing.types and name.lower() not in NAVIGATION:
            families[f"pace {name}"] = [column]
    measures = ClassMeasures(standing)
    typical = np.median(features, axis=0)
    # Missing work is a reason even where most of the class is missing some.
    typical[columns_of("share_handed_in", "nothing_missing")] = 1
    own = logit(class_model.risk(features))
    names = list(families)
    # How much each fact adds to the log odds, or NaN where it would not read as a reason.
    effects = np.empty((len(features), len(names)))
    for place, name in enumerate(names):
        levelled = features.copy()
        levelled[:, families[name]] = typical[families[name]]
        side = measures.side(name)
        size = np.maximum(side * (own - logit(class_model.risk(levelled))), _LEAST_EFFECT)
        effects[:, place] = np.where(side != 0, side * size, np.nan)
    effects[~at_risk] *= -1
    return [
        _choose_reasons(measures, row, {names[at]: row_effects[at] for at in order}, bool(at_risk[row]))
        for row, (row_effects, order) in enumerate(
            zip(effects.tolist(), np.argsort(-effects, kind="stable").tolist(), strict=True)
        )
    ]


def _choose_reasons(
    measures: ClassMeasures, row: int, effects: dict[str, float], at_risk: bool
) -> tuple[Reason, ...]:
    """Choose up to three reasons for a student. A lone one is followed by the strongest fact against it.

    `effects` are in descending order, and positive when they point the same way as `at_risk`.
    """
    main = [name for name, effect in effects.items() if effect > 0][:3]
    if len(main) == 3 and effects[main[2]] < _LEAST_THIRD_EFFECT:
        main.pop()
    reasons = [measures.reason_for_student(name, row) for name in main]
    reasons = reasons or [Reason(ReasonKind.NOTHING_STANDS_OUT)]
    if len(reasons) == 1 and (against := [name for name, effect in effects.items() if effect < 0]):
        strongest = measures.reason_for_student(against[-1], row)
        reasons.append(replace(strongest, counterpoint="in_favour" if at_risk else "against"))
    return tuple(reasons)
