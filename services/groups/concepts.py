"""The concepts that students are weak on, and share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from services.core.weekly import WeeklyPlan
from services.core.wording import listed

MAX_CONCEPTS = 3


@dataclass(frozen=True)
class WeakConcepts:
    by_student: Mapping[int, Sequence[str]] = field(default_factory=dict)  # the weakest first
    names: Mapping[str, str] = field(default_factory=dict)

    def of(self, student: int) -> Sequence[str]:
        return self.by_student.get(student, ())

    def name(self, concept: str) -> str:
        return self.names.get(concept, concept)

    def shared(self, students: Iterable[int], least: int) -> list[str]:
        """Those of at least `least` of the students, the most common first."""
        counts = Counter(concept for student in students for concept in self.of(student))
        return [concept for concept, count in counts.most_common() if count >= least]

    def advice(self, concepts: Sequence[str]) -> WeeklyPlan:
        concepts = tuple(concepts[:MAX_CONCEPTS])
        named = [self.name(concept) for concept in concepts]
        tasks = tuple(f"Go over {name}, then try its questions again." for name in named)
        return WeeklyPlan(f"Go over {listed(named)}.", tasks, concepts=concepts)

    def add_to(self, plan: WeeklyPlan, students: Sequence[int]) -> WeeklyPlan:
        """The plan, with the concepts that over a third of the students share."""
        if not (shared := self.shared(students, len(students) // 3 + 1)):
            return plan
        more = self.advice(shared)
        sentence = f"{plan.sentence} {more.sentence}"
        return replace(plan, sentence=sentence, tasks=plan.tasks + more.tasks, concepts=more.concepts)
