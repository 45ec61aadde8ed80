"""A worker's bounded cache of tracing models and planners."""

from typing import NamedTuple

import structlog
import torch
from cachetools import LRUCache, cached
from sqlalchemy import Connection

from services.core.errors import DamagedModelError
from services.core.records import Course
from services.counterfactual import Planner
from services.flows.students import model_versions
from services.store.content.syllabus import load_syllabus
from services.store.students import models
from services.tracing import TracingModel, load_model, preset_model

log = structlog.get_logger()


class PlannerSettings(NamedTuple):
    """What all three stages of one plan must agree on."""

    model_id: int | None  # None: the starter's preset weights
    threshold: float
    solver: str


@cached(LRUCache(maxsize=16), key=lambda db, model_id, device: (model_id, device))
def model_by_id(db: Connection, model_id: int | None, device: torch.device) -> TracingModel:
    return preset_model() if model_id is None else load_model(models.load_weights(db, model_id), device)


def load_model_in_use(
    db: Connection, curriculum_id: int, device: torch.device
) -> tuple[int | None, TracingModel]:
    """Load the model in use, with its version. A damaged one gives way to the one before it."""
    model_id = models.version_in_use(db, curriculum_id)
    while model_id is not None:
        try:
            return model_id, model_by_id(db, model_id, device)
        except DamagedModelError as error:
            log.error("A stored tracing model is damaged", version=model_id, cause=str(error))
            model_id = model_versions.retire_damaged(curriculum_id, model_id)
    return None, model_by_id(db, None, device)


# Whatever a planner is built from raises the course's revision, so workers follow it with no restart.
@cached(LRUCache(maxsize=32), key=lambda db, course, device: (course.id, course.revision, device))
def planner_for(db: Connection, course: Course, device: torch.device) -> tuple[Planner, PlannerSettings]:
    """Build the course's planner, and say what it was built with."""
    model_id, model = load_model_in_use(db, course.curriculum_id, device)
    syllabus = load_syllabus(db, course)
    planner = Planner(model, syllabus, threshold=course.threshold, solver=course.solver)
    return planner, PlannerSettings(model_id, course.threshold, course.solver)
