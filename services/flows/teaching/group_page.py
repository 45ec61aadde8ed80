"""What the Groups page shows. It names only the first few of each list, so it is quick for any class."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from services.core.records import Course
from services.core.weekly import GroupResult, Review
from services.flows.cohorts import weekly_results
from services.flows.course_calendar import week_start
from services.flows.teaching.students import Student, find_students
from services.store.database import snapshot
from services.store.teaching import group_members
from services.store.teaching.group_members import GroupMembers
from services.store.teaching.student_lists import StudentFilter

NAMED = 10


@dataclass(frozen=True)
class SomeStudents:
    first: Sequence[Student]
    total: int

    @property
    def others(self) -> int:
        return self.total - len(self.first)


@dataclass(frozen=True)
class GroupCard:
    """A group of the latest review, with those of its people who are students in view."""

    group: GroupResult
    members: SomeStudents
    apart: SomeStudents  # the members who have a plan of their own
    joined: SomeStudents
    left: SomeStudents


@dataclass(frozen=True)
class GroupsPage:
    review: Review | None
    groups: Sequence[GroupCard]
    ungrouped: SomeStudents  # at risk, and in no group


def load_groups_page(course: Course) -> GroupsPage:
    with snapshot() as db:
        if not (review := weekly_results.review_of(db, course, ())):
            return GroupsPage(None, [], SomeStudents([], 0))
        now = group_members.load_members(db, course)
        before = group_members.load_members_before(db, course, week_start(course, review.as_of))
        lists = {group.id: _list_people(now[group.id], before[group.id]) for group in review.groups}
        ungrouped = now[None].everyone
        named = {each for ids in chain([ungrouped], *lists.values()) for each in ids[:NAMED]}
        by_id = {student.id: student for student in find_students(db, course, StudentFilter(ids=named))}

    def name_some(ids: Sequence[int]) -> SomeStudents:
        return SomeStudents([by_id[each] for each in ids[:NAMED]], len(ids))

    cards = [GroupCard(group, *map(name_some, lists[group.id])) for group in review.groups]
    return GroupsPage(review, [card for card in cards if card.members.total], name_some(ungrouped))


def _list_people(now: GroupMembers, before: GroupMembers) -> list[Sequence[int]]:
    """List the enrolments of a group's members, those apart, those who joined and those who left."""
    members, earlier = set(now.everyone), set(before.everyone)
    joined = [each for each in now.everyone if each not in earlier]
    left = [each for each in before.everyone if each not in members]
    return [now.everyone, now.with_own_plan, joined, left]
