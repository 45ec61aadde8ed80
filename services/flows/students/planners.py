"""A worker's bounded cache of tracing models and planners."""

from typing import NamedTuple

import torch
from cachetools import LRUCache, cached
from sqlalchemy import Connection

from services.core.records import Course
from services.counterfactual import Planner
from services.store.content.syllabus import load_syllabus
from services.store.students import models
from services.tracing import TracingModel, load_model, preset_model


class PlannerSettings(NamedTuple):
    """What all three stages of one plan must agree on."""

    model_id: int | None  # None: the starter's preset weights
    threshold: float
    solver: str


@cached(LRUCache(maxsize=16), key=lambda db, model_id, device: (model_id, device))
def model_by_id(db: Connection, model_id: int | None, device: torch.device) -> TracingModel:
    return preset_model() if model_id is None else load_model(models.load_weights(db, model_id), device)


# Whatever a planner is built from raises the course's revision, so workers follow it with no restart.
@cached(LRUCache(maxsize=32), key=lambda db, course, device: (course.id, course.revision, device))
def planner_for(db: Connection, course: Course, device: torch.device) -> tuple[Planner, PlannerSettings]:
    """Build the course's planner, and say what it was built with."""
    model_id = models.version_in_use(db, course.curriculum_id)
    model, syllabus = model_by_id(db, model_id, device), load_syllabus(db, course)
    planner = Planner(model, syllabus, threshold=course.threshold, solver=course.solver)
    return planner, PlannerSettings(model_id, course.threshold, course.solver)
