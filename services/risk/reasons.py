"""Why a student's risk is what it is: the facts that move it furthest from a typical classmate's."""

import numpy as np
from scipy.special import logit

from services.core.weekly import NAVIGATION
from services.risk.features import COMMON, FAMILIES, columns_of
from services.risk.model import RiskModel
from services.risk.standing import Standing
from services.risk.wording import actions, amount

_WORTH_A_THIRD = 0.1  # log odds
_NOTHING_STANDS_OUT = ("Nothing sets this student apart from the rest of the class",)


def median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan


class Facts:
    """Puts a measure in words, beside the class's median."""

    def __init__(self, classmates: Standing) -> None:
        self._expected = len(classmates.expected)
        self.values = {
            "recency": np.where(classmates.active_days > 0, classmates.idle_days, np.inf),
            "missing": classmates.missing,
            "marks": classmates.mark,
            "last mark": classmates.last_mark,
            "accuracy": classmates.accuracy,
            "days": classmates.days_pace,
            "pace": classmates.pace.sum(axis=1),
            "total": classmates.active_days,
            **{f"pace {name}": classmates.pace_in(name) for name in classmates.types},
        }
        self.usual = {measure: median(values) for measure, values in self.values.items()}

    def about(self, measure: str, row: int) -> str:
        return self.say(measure, float(self.values[measure][row]))

    def say(self, measure: str, value: float) -> str:
        usual = self.usual[measure]
        match measure:
            case "recency" if np.isinf(value):
                return "No activity since the course began"
            case "recency":
                return f"No activity for {amount(value, 'day')}" if value > 1 else "Active in the last two days"
            case "missing" if value:
                return f"Missing {value:.0f} of {amount(self._expected, 'assessment')}"
            case "missing":
                return "No work missing"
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
    typical[families["missing"]] = 1  # missing work is a reason even where most of the class is missing some
    direction = np.where(at_risk, 1, -1)
    own = logit(model.risk(features))
    effects = np.empty((len(features), len(families)))
    for place, (name, columns) in enumerate(families.items()):
        levelled = features.copy()
        levelled[:, columns] = typical[columns]
        effect = direction * (own - logit(model.risk(levelled)))
        better = -1 if name in ("recency", "missing") else 1
        usual = 0 if name == "missing" else facts.usual[name]
        # A fact is only a reason if it reads as one: on the same side of the class as the risk.
        reads_so = direction * better * facts.values[name] < direction * better * usual
        effects[:, place] = np.where(reads_so, np.maximum(effect, 0), -1)

    names = list(families)
    reasons = []
    for row, order in enumerate(np.argsort(-effects, axis=1, kind="stable").tolist()):
        if standing.mark[row] == standing.last_mark[row]:
            order.remove(names.index("last mark"))  # it would repeat the average
        limits = (0, 0, _WORTH_A_THIRD)
        main = [names[at] for at, limit in zip(order, limits, strict=False) if effects[row, at] >= limit]
        reasons.append(tuple(facts.about(name, row) for name in main) or _NOTHING_STANDS_OUT)
    return reasons
