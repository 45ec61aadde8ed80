"""Choosing a section, and comparing them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from services.core.records import Course
from services.flows.teaching.course_facts import CourseFacts, load_course_facts
from services.store.database import snapshot
from services.store.people import sections
from services.store.teaching import section_counts
from services.store.teaching.section_counts import SectionCounts


@dataclass(frozen=True)
class SectionsPage:
    facts: CourseFacts
    sections: Mapping[str, SectionCounts]  # in the order of their names
    without_section: SectionCounts | None


def list_section_choices(course: Course) -> list[str]:
    with snapshot() as db:
        return sections.list_sections(db, _unfiltered(course))


def load_sections_page(course: Course) -> SectionsPage:
    with snapshot() as db:
        counts = section_counts.count_by_section(db, _unfiltered(course))
        return SectionsPage(
            facts=load_course_facts(db, course),
            sections={name: counts[name] for name in course.visible_sections(filter(None, counts))},
            without_section=counts.get(None),
        )


def _unfiltered(course: Course) -> Course:
    """Undo the teacher's choice of one section. A tutor's limit stays."""
    return replace(course, sections=course.section_limit.names if course.section_limit else None)
