"""What several of the teacher's pages say about a course as a whole."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from services.core.records import Course
from services.store.content import map_notices, questions, syllabus
from services.store.students import models


@dataclass(frozen=True)
class MasteryModelFacts:
    kind: str
    trained_at: datetime
    metrics: Mapping[str, Any]  # on held-out students, as training stored them


@dataclass(frozen=True)
class CourseFacts:
    concept_names: Mapping[str, str]
    concepts: int  # those in use
    mapped: bool  # False while each quiz stands in for a concept
    suggested_questions: int  # whose concepts no teacher has accepted yet
    has_map_notices: bool  # a linked run has changed its concepts, and no teacher has read how
    model: MasteryModelFacts | None  # None for the preset model

    def name_of(self, concept: str) -> str:
        return self.concept_names.get(concept, concept)

    def names_of(self, concepts: Iterable[str]) -> list[str]:
        return [self.name_of(concept) for concept in concepts]


def load_course_facts(db: Connection, course: Course) -> CourseFacts:
    model = models.model_in_use(db, course.curriculum_id)
    return CourseFacts(
        concept_names=syllabus.concept_names(db, course),
        concepts=len(syllabus.concepts_in_use(db, course)),
        mapped=syllabus.is_mapped(db, course.id),
        suggested_questions=questions.count_suggested(db, course.id),
        has_map_notices=map_notices.has_notices(db, course.id),
        model=MasteryModelFacts(model.kind, model.created_at, model.metrics) if model else None,
    )
