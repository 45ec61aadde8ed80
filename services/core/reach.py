"""Which questions a student can open now, and where."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from services.core.snapshots import OwnTerms, StudentAccess

CLASS_SHARE = 0.5
"""The class has come to something once this share of the students who answer at all have been there."""


@dataclass(frozen=True)
class Terms:
    """What is known of when an assessment can be taken. None means that nothing is."""

    opens_at: datetime | None = None
    closes_at: datetime | None = None
    attempts: int | None = None
    visible: bool | None = None

    def forbids(self, now: datetime, attempts_used: int) -> bool:
        return (
            self.visible is False
            or (self.opens_at is not None and now < self.opens_at)
            or (self.closes_at is not None and now >= self.closes_at)
            or (self.attempts is not None and attempts_used >= self.attempts)
        )

    @property
    def is_published(self) -> bool:
        """Whether someone has said that students are shown it, at least from its opening time."""
        return self.visible is True or self.opens_at is not None

    @property
    def cost(self) -> tuple[bool, bool]:
        """Orders assessments as places to practise: unlimited attempts first, and then the published."""
        return self.attempts is not None, not self.is_published


@dataclass(frozen=True)
class Visited:
    """Where a student, or the class, has answered."""

    assessments: frozenset[str] = frozenset()
    questions: frozenset[str] = frozenset()


@dataclass(frozen=True)
class CourseContents:
    assessments_of: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by question
    terms: Mapping[str, Terms] = field(default_factory=dict)  # by assessment
    visited_by_class: Visited = Visited()
    withheld: frozenset[str] = frozenset()  # questions that wait to be checked, or are left out of mastery

    def locate(self, assessments: Collection[str], loose_questions: Collection[str]) -> Visited:
        """Work out where a student has been, from answers that name their assessment and those that do not.

        A question that several assessments share does not show which one the student sat.
        """
        homes = (self.assessments_of.get(question, ()) for question in loose_questions)
        implied = {own[0] for own in homes if len(own) == 1}
        return Visited(frozenset(implied.union(assessments)), frozenset(loose_questions))


def visited_by_class(students: Sequence[Visited]) -> Visited:
    """Find what the class has come to. A student who runs ahead is not the class."""

    def common(counts: Counter[str]) -> frozenset[str]:
        return frozenset(key for key, count in counts.items() if count >= CLASS_SHARE * len(students))

    return Visited(
        common(Counter(key for each in students for key in each.assessments)),
        common(Counter(key for each in students for key in each.questions)),
    )


@dataclass(frozen=True)
class Reach:
    """The questions that one student can be set at one moment: `question in reach`."""

    contents: CourseContents
    visited: Visited
    attempts_used: Mapping[str, int]  # by assessment
    now: datetime
    own_terms: Mapping[str, Terms] = field(default_factory=dict)  # in place of the course's, by assessment
    hosted: frozenset[str] = frozenset()  # the questions that the LMS lets them practise outside any quiz
    unreviewable: frozenset[str] = frozenset()  # the assessments whose results the LMS keeps from them

    def with_access(self, access: StudentAccess) -> "Reach":
        """Take the LMS's own word on what this student can open."""

        def terms_of(own: OwnTerms) -> Terms:
            hidden = own.assessment in access.unavailable or self._terms(own.assessment).visible is False
            # It may be an exam, whose first attempt a plan must not spend.
            unspent = own.attempts is not None and not own.attempts_used
            return Terms(own.opens_at, own.closes_at, own.attempts, visible=not (hidden or unspent))

        finished = {own.assessment: own.attempts_used - own.has_unfinished_attempt for own in access.terms}
        return replace(
            self,
            attempts_used={**self.attempts_used, **finished},
            own_terms={own.assessment: terms_of(own) for own in access.terms},
            hosted=frozenset(access.practice),
            unreviewable=frozenset(own.assessment for own in access.terms if not own.can_review),
        )

    def with_withheld(self) -> "Reach":
        """Include the questions that the student can open, but that no new plan may set."""
        return replace(self, contents=replace(self.contents, withheld=frozenset()))

    def __contains__(self, question: object) -> bool:
        if question in self.contents.withheld:
            return False
        if question in self.hosted:
            return True
        if str(question) in self.contents.assessments_of:
            return self.assessment_for(str(question)) is not None
        return question in self.visited.questions or question in self.contents.visited_by_class.questions

    def assessment_for(self, question: str) -> str | None:
        """Choose an open assessment that holds the question, one that is free to take if there is one."""
        if question in self.hosted:
            return None
        homes = [key for key in self.contents.assessments_of.get(question, ()) if self._is_open(key)]
        return min(homes, key=lambda key: self._terms(key).cost, default=None)

    def sat_in(self, question: str) -> str | None:
        """Find an assessment that holds the question and that the student has sat, reviewable if any is."""
        homes = self.contents.assessments_of.get(question, ())
        sat = (key for key in homes if key in self.visited.assessments)
        return min(sat, key=lambda key: key in self.unreviewable, default=None)

    def can_look_at(self, question: str) -> bool:
        """Say whether the student could read the question now without using up an attempt."""
        if question in self.hosted:
            return True
        home = self.assessment_for(question)
        return home is not None and self._terms(home).is_published and self._terms(home).attempts is None

    def _is_open(self, assessment: str) -> bool:
        terms = self._terms(assessment)
        if terms.forbids(self.now, self.attempts_used.get(assessment, 0)):
            return False
        return (
            terms.is_published
            or assessment in self.visited.assessments
            or assessment in self.contents.visited_by_class.assessments
        )

    def _terms(self, assessment: str) -> Terms:
        return self.own_terms.get(assessment) or self.contents.terms.get(assessment) or Terms()
