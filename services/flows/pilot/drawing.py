"""Drawing the students who have no arm yet."""

import numpy as np
from sqlalchemy import Connection

from services.core.pilots import Arm, Pilot
from services.core.records import sort_sections
from services.pilot.baseline import describe_students, order_by_risk
from services.pilot.draw import DrawnSoFar, draw_waiting
from services.store.pilot import arms
from services.store.pilot.arms import NewArm
from services.store.pilot.class_records import load_class_record


def draw_students(db: Connection, pilot: Pilot) -> list[NewArm]:
    """Draw and store an arm for each present student who has none. The caller holds the pilot's lock."""
    if not (students := arms.list_undrawn(db, pilot.course_id)):
        return []
    record = load_class_record(db, pilot, [student.id for student in students], pilot.started_at)
    risks = order_by_risk(describe_students(record), np.array([each.risk_score for each in students], float))
    sections = [", ".join(sort_sections(student.sections)) for student in students]
    earlier = {
        section: DrawnSoFar(*counts) for section, *counts in arms.count_by_section(db, pilot.course_id)
    }
    random = np.random.default_rng([pilot.seed, students[0].id])
    waiting = draw_waiting(sections, risks, pilot.share, random, earlier)
    new = [
        NewArm(student.id, Arm.LATER if waits else Arm.NOW, section, student.risk_score)
        for student, section, waits in zip(students, sections, waiting, strict=True)
    ]
    arms.add_arms(db, new)
    return new
