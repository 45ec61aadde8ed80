"""Why a student's risk is what it is: the facts that move it furthest from a typical classmate's."""

import numpy as np
from scipy.special import logit

from services.core.weekly import NAVIGATION
from services.core.wording import actions, amount
from services.risk.features import COMMON, FAMILIES, columns_of
from services.risk.model import RiskModel
from services.risk.standing import RECENT_WEEKS, Standing

_WORTH_A_THIRD = 0.1  # log odds
_NOTHING_STANDS_OUT = "No one thing stands out"
_SLIGHT = 1e-6


def median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan


class Facts:
    """Puts a measure in words, beside the class's median."""

    def __init__(self, classmates: Standing) -> None:
        self._class = classmates
        self._expected = len(classmates.expected)
        self.values = {
            "recency": np.where(classmates.active_days > 0, classmates.idle_days, np.inf),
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
        """1 for students who are worse off than the class, -1 for better, and 0 if it is not worth saying."""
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

    def about(self, measure: str, row: int) -> str:
        return self.say(measure, float(self.values[measure][row]))

    def say(self, measure: str, value: float) -> str:
        usual = self.usual[measure]
        match measure:
            case "recency" if np.isinf(value):
                return "No activity since the course began"
            case "recency":
                return (
                    f"No activity for {amount(value, 'day')}" if value > 1 else "Active in the last two days"
                )
            case "missing" if value:
                return f"Missing {value:.0f} of {amount(self._expected, 'assessment')}"
            case "missing":
                return "No work missing"
            case "delay":
                return f"Hands work in {amount(abs(value), 'day')} {'after' if value > 0 else 'before'} most"
            case "marks":
                return f"Average mark {value:.0%} (class: {usual:.0%})"
            case "last mark":
                return f"Latest mark {value:.0%} (class: {usual:.0%})"
            case "accuracy":
                return f"{value:.0%} of answers right (class: {usual:.0%})"
            case "days":
                return f"Active on {amount(value, 'day')} a week lately (class: {round(usual, 1):g})"
            case "pace":
                return f"{amount(value, 'action')} a week lately (class: {usual:,.0f})"
            case "total":
                return f"Active on {amount(value, 'day')} so far (class: {usual:.0f})"
        return f"{actions(value, measure.removeprefix('pace '))} a week lately (class: {round(usual, 1):g})"


def main_reasons(
    model: RiskModel, standing: Standing, features: np.ndarray, at_risk: np.ndarray
) -> list[tuple[str, ...]]:
    """For a student at risk, what raises the risk most; for the others, what lowers it most."""
    families = {name: columns_of(*columns) for name, columns in FAMILIES.items()}
    families["marks"] = columns_of("mark", "mark_floor", "pass_mark")
    families["last mark"] = columns_of("last_mark", "last_mark_floor")
    for column, name in enumerate(model.types, len(COMMON)):
        if name in standing.types and name.lower() not in NAVIGATION:
            families[f"pace {name}"] = [column]
    facts = Facts(standing)
    typical = np.median(features, axis=0)
    # Missing work is a reason even where most of the class is missing some.
    typical[columns_of("share_handed_in", "nothing_missing")] = 1
    own = logit(model.risk(features))
    names = list(families)
    # How much each fact adds to the log odds, or NaN where it would not read as a reason.
    effects = np.empty((len(features), len(names)))
    for place, name in enumerate(names):
        levelled = features.copy()
        levelled[:, families[name]] = typical[families[name]]
        side = facts.side(name)
        size = np.maximum(side * (own - logit(model.risk(levelled))), _SLIGHT)
        effects[:, place] = np.where(side != 0, side * size, np.nan)
    effects[~at_risk] *= -1
    return [
        _put_in_words(facts, row, {names[at]: row_effects[at] for at in order}, bool(at_risk[row]))
        for row, (row_effects, order) in enumerate(
            zip(effects.tolist(), np.argsort(-effects, kind="stable").tolist(), strict=True)
        )
    ]


def _put_in_words(facts: Facts, row: int, effects: dict[str, float], at_risk: bool) -> tuple[str, ...]:
    """`effects` are in descending order, and positive when they point the same way as the verdict."""
    main = [name for name, effect in effects.items() if effect > 0][:3]
    if len(main) == 3 and effects[main[2]] < _WORTH_A_THIRD:
        main.pop()
    said = [facts.about(name, row) for name in main] or [_NOTHING_STANDS_OUT]
    if len(said) == 1 and (against := [name for name, effect in effects.items() if effect < 0]):
        fact = facts.about(against[-1], row)
        said.append(f"{'In their favour' if at_risk else 'Against that'}: {fact[0].lower()}{fact[1:]}")
    return tuple(said)
