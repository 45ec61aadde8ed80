"""What a fairness report holds."""

from dataclasses import dataclass

FAIRNESS_MEASURES = {
    "risk_error": "Mean risk less the share who did not pass; under 0, risk is understated",
    "missed": "Not flagged, of those who did not pass",
    "false_alarms": "Flagged, of those who passed",
    "out_of_reach": "No plan within reach, of those flagged",
    "asks": "Things that a plan asks for",
    "extra_actions": "Actions a week that a plan adds to the student's pace",
}


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval."""

    value: float
    low: float
    high: float
    students: int


@dataclass(frozen=True)
class FairnessRow:
    """The measures for the students who share one value of an attribute. A withheld measure is None."""

    attribute: str
    group: str
    students: int
    risk_error: Estimate | None
    missed: Estimate | None
    false_alarms: Estimate | None
    out_of_reach: Estimate | None
    asks: Estimate | None
    extra_actions: Estimate | None


@dataclass(frozen=True)
class FairnessReport:
    students: int
    reviews: int
    notes: list[str]
    groups: list[FairnessRow]
