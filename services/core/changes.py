"""What a change to a course does to its students' plans, so that only those whom it touches are queued."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Effect(StrEnum):
    EVERYONE = "everyone"  # such as a new model or threshold; it has no key
    ANSWERS = "answers"  # the answers to this question now count for other concepts
    MASTERY = "mastery"  # this concept relates to others in a new way, which moves mastery of it
    PRACTICE = "practice"  # other questions can now be set on this concept
    EVERY_PLAN = "every_plan"  # anyone's plans may differ, though not their mastery; it has no key
    ASSESSMENT = "assessment"  # this assessment has opened or closed, or its terms have changed
    QUESTION = "question"  # this question is in other assessments now, or is withheld or released
    WORDING = "wording"  # texts, pages or the map are new, so suggestions may differ; it has no key


class CourseChange(NamedTuple):
    course_id: int
    effect: Effect
    key: str = ""  # a question, a concept or an assessment


def changes_to(course_id: int, effect: Effect, keys: Iterable[str]) -> set[CourseChange]:
    return {CourseChange(course_id, effect, key) for key in keys}


def changes_to_everyone(course_ids: Iterable[int]) -> set[CourseChange]:
    return {CourseChange(course_id, Effect.EVERYONE) for course_id in course_ids}
