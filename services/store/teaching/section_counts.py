"""How the students in view are doing, section by section."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sqlalchemy import Connection, func

from services.core.records import Course
from services.store.people.sections import SECTIONS
from services.store.tables.cohorts import risks
from services.store.teaching.student_lists import is_quiet, select_students
from services.store.teaching.urgency import LATEST_MASTERY, URGENCY


@dataclass
class SectionCounts:
    students: int = 0
    needing_help: int = 0
    at_risk: int = 0
    quiet: int = 0
    stuck: Counter[str] = field(default_factory=Counter)  # by concept


def count_by_section(db: Connection, course: Course) -> dict[str | None, SectionCounts]:
    """Count each section's students. One in several sections counts in each, and one in none under None."""
    alike = SECTIONS, LATEST_MASTERY.c.needs_help
    rows = select_students(course).with_only_columns(
        *alike,
        func.count(),
        func.count().filter(URGENCY > 0),
        func.count().filter(risks.c.at_risk),
        func.count().filter(is_quiet(course)),
    )
    counts: dict[str | None, SectionCounts] = defaultdict(SectionCounts)
    for names, concepts, students, needing_help, at_risk, quiet in db.execute(rows.group_by(*alike)):
        for name in course.visible_sections(names) or [None]:
            section = counts[name]
            section.students += students
            section.needing_help += needing_help
            section.at_risk += at_risk
            section.quiet += quiet
            for concept in concepts or ():
                section.stuck[concept] += students
    return counts
