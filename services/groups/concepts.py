"""The concepts that students are weak on, and share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from services.core.weekly import WeeklyPlan

MAX_CONCEPTS = 3


@dataclass(frozen=True)
class WeakConcepts:
    by_student: Mapping[int, Sequence[str]] = field(default_factory=dict)  # the weakest first
    names: Mapping[str, str] = field(default_factory=dict)

    def of(self, student: int) -> Sequence[str]:
        return self.by_student.get(student, ())

    def shared(self, students: Iterable[int], least: int) -> list[str]:
        """List the concepts that at least `least` of the students are weak on, the most common first."""
        counts = Counter(concept for student in students for concept in self.of(student))
        return [concept for concept, count in counts.most_common() if count >= least]

    def add_to(self, plan: WeeklyPlan, students: Sequence[int]) -> WeeklyPlan:
        """Add to a plan the concepts that over a third of the students share."""
        shared = self.shared(students, len(students) // 3 + 1)
        return replace(plan, concepts=tuple(shared[:MAX_CONCEPTS])).with_names(self.names)
