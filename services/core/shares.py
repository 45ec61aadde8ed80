"""Shares that pages show, and how far chance could move them."""

from dataclasses import dataclass
from math import sqrt

from services.core.weekly import MIN_STUDENTS

Z_95 = 1.96


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    students: int  # whom the total is about

    @property
    def rate(self) -> float | None:
        """The share from 0 to 1, or None where too few students would make it mislead."""
        return self.count / self.total if self.students >= MIN_STUDENTS else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. Each student counts once, since their cases may all go the same way."""
        rate, slack = self.count / self.total, Z_95**2 / self.students
        spread = sqrt(slack * rate * (1 - rate) + slack**2 / 4)
        low, high = ((rate + slack / 2 + side * spread) / (1 + slack) for side in (-1, 1))
        return max(low, 0), min(high, 1)

    def differs_from(self, other: "Share") -> bool | None:
        """Whether Newcombe's interval for the difference leaves out zero. None if either has no rate."""
        if self.rate is None or other.rate is None:
            return None
        if self.rate < other.rate:
            return other.differs_from(self)
        chance = sqrt((self.rate - self.interval[0]) ** 2 + (other.interval[1] - other.rate) ** 2)
        return self.rate - other.rate > chance


def auc_interval(auc: float, positives: int, negatives: int) -> tuple[float, float]:
    """Return Hanley and McNeil's 95% interval for an AUC, with Newcombe's correction for unequal groups."""
    others = (positives + negatives) / 2 - 1
    dependence = 1 + others * (1 - auc) / (2 - auc) + others * auc / (1 + auc)
    spread = Z_95 * sqrt(auc * (1 - auc) * dependence / (positives * negatives))
    return max(auc - spread, 0), min(auc + spread, 1)
