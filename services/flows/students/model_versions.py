"""Listing tracing models, and choosing the one in use."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row

from services.core.changes import changes_to_everyone
from services.core.errors import InputError, NotFoundError
from services.flows.transaction import transaction
from services.store import courses
from services.store.content import curricula
from services.store.database import snapshot
from services.store.students import models, replanning


@dataclass(frozen=True)
class ModelVersion:
    version: int
    kind: str
    trained: str
    in_use: bool
    pinned: bool
    damaged: bool
    metrics: dict[str, Any]


def list_versions(source: str, course: str) -> list[ModelVersion]:
    with snapshot() as db:
        curriculum = curricula.get_curriculum(db, courses.get_course(db, source, course).curriculum_id)
        return [
            ModelVersion(
                version=row.id,
                kind=row.kind,
                trained=row.created_at.isoformat(timespec="minutes"),
                in_use=row.in_use,
                pinned=row.in_use and curriculum.model_pinned,
                damaged=bool(row.damaged_at),
                metrics=row.metrics,
            )
            for row in models.list_models(db, curriculum.id)
        ]


def pin(source: str, course: str, version: int) -> None:
    with transaction() as db:
        curriculum_id = _locked_curriculum(db, source, course)
        damaged_at = {row.id: row.damaged_at for row in models.list_models(db, curriculum_id)}
        if damaged_at.get(version):
            raise InputError(f"Tracing model {version} is damaged, and cannot be used. Train another.")
        if version not in damaged_at:
            raise NotFoundError(
                f"Course {course!r} has no tracing model {version}. See `recourse models list`."
            )
        switch(db, curriculum_id, version, pinned=True)


def unpin(source: str, course: str) -> None:
    with transaction() as db:
        curricula.update_curriculum(db, _locked_curriculum(db, source, course), model_pinned=False)


def roll_back(source: str, course: str) -> int | None:
    """Pin the model that was promoted before the one in use, so that training does not undo the choice."""
    with transaction() as db:
        curriculum_id = _locked_curriculum(db, source, course)
        if (current := models.model_in_use(db, curriculum_id)) is None:
            raise InputError(
                "The course already uses the starter's preset weights; there is nothing earlier."
            )
        version = _promoted_before(db, curriculum_id, current)
        switch(db, curriculum_id, version, pinned=True)
        return version


def retire_damaged(curriculum_id: int, damaged: int) -> int | None:
    """Replace a damaged model with the one before it, have another trained, and return the one in use."""
    with transaction() as db:
        curricula.get_curriculum(db, curriculum_id, lock=True)
        models.mark_damaged(db, damaged)
        if (current := models.model_in_use(db, curriculum_id)) and current.id == damaged:
            switch(db, curriculum_id, _promoted_before(db, curriculum_id, current), pinned=False)
            curricula.update_curriculum(db, curriculum_id, answers_at_training=0)
        return models.version_in_use(db, curriculum_id)


def _promoted_before(db: Connection, curriculum_id: int, current: Row) -> int | None:
    earlier = [
        (row.promoted_at, row.id)
        for row in models.list_models(db, curriculum_id)
        if row.promoted_at and row.promoted_at < current.promoted_at and not row.damaged_at
    ]
    return max(earlier)[1] if earlier else None


def switch(db: Connection, curriculum_id: int, version: int | None, *, pinned: bool) -> None:
    earlier = models.version_in_use(db, curriculum_id)
    models.use_model(db, curriculum_id, version)
    curricula.update_curriculum(db, curriculum_id, model_pinned=pinned)
    if version != earlier:
        runs = courses.courses_of_curriculum(db, curriculum_id)
        replanning.record_changes(db, changes_to_everyone(run.id for run in runs))


def _locked_curriculum(db: Connection, source: str, course: str) -> int:
    return curricula.get_curriculum(db, courses.get_course(db, source, course).curriculum_id, lock=True).id
