"""Versions of each curriculum's tracing model."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, Row, func, insert, literal, select, true, update

from services.core.errors import DamagedModelError
from services.store.tables.courses import courses, curricula
from services.store.tables.people import enrolments
from services.store.tables.students import mastery, tracing_models

_models = tracing_models.c
_VERSIONS = select(
    _models.id,
    _models.kind,
    _models.metrics,
    _models.in_use,
    _models.promoted_at,
    _models.created_at,
    _models.damaged_at,
)


def list_models(db: Connection, curriculum_id: int) -> Sequence[Row]:
    return db.execute(_VERSIONS.where(_models.curriculum_id == curriculum_id).order_by(_models.id)).all()


def model_in_use(db: Connection, curriculum_id: int) -> Row | None:
    """Find the model in use. None means the starter's preset weights."""
    return db.execute(_VERSIONS.where(_models.curriculum_id == curriculum_id, _models.in_use)).first()


def version_in_use(db: Connection, curriculum_id: int) -> int | None:
    in_use = model_in_use(db, curriculum_id)
    return in_use.id if in_use else None


def load_weights(db: Connection, model_id: int) -> bytes:
    weights, checksum = db.execute(select(_models.weights, _models.checksum).filter_by(id=model_id)).one()
    if checksum not in (None, sha256(weights).digest()):
        raise DamagedModelError("Its weights do not match their checksum.")
    return weights


def mark_damaged(db: Connection, model_id: int) -> None:
    db.execute(update(tracing_models).filter_by(id=model_id, damaged_at=None).values(damaged_at=func.now()))


def list_lately_damaged(db: Connection) -> Sequence[int]:
    lately = _models.damaged_at > func.now() - timedelta(days=7)
    return db.scalars(select(_models.id).where(lately).order_by(_models.id)).all()


def add_model(
    db: Connection, curriculum_id: int, kind: str, weights: bytes, metrics: Mapping[str, Any]
) -> int:
    new = insert(tracing_models).values(
        curriculum_id=curriculum_id,
        kind=kind,
        weights=weights,
        checksum=sha256(weights).digest(),
        metrics=metrics,
    )
    return db.execute(new.returning(_models.id)).scalar_one()


def use_model(db: Connection, curriculum_id: int, model_id: int | None) -> None:
    db.execute(
        update(tracing_models)
        .where(_models.curriculum_id == curriculum_id, _models.in_use)
        .values(in_use=False)
    )
    # The first promotion fixes a model's place, so that rolling back again and again keeps going back.
    promoted_at = func.coalesce(_models.promoted_at, func.now())
    db.execute(
        update(tracing_models).where(_models.id == model_id).values(in_use=True, promoted_at=promoted_at)
    )


def outgrown_curricula(db: Connection, *, growth: float, least: int) -> Sequence[Row]:
    """List the curricula that have grown enough to train again, each as a course and an answer count."""
    # Each student's latest mastery says how many answers they have, which saves reading every answer.
    latest = select(mastery.c.answers).where(mastery.c.enrolment_id == enrolments.c.id)
    traced = latest.order_by(mastery.c.day.desc()).limit(1).lateral()
    total = func.sum(traced.c.answers).label("answers")
    grown = (
        select(func.min(courses.c.id).label("course_id"), total)
        .join_from(enrolments, courses)
        .join(traced, true())
        .join(curricula, curricula.c.id == courses.c.curriculum_id)
        .where(~curricula.c.model_pinned)
        .group_by(curricula.c.id)
        .having(total >= curricula.c.answers_at_training * literal(growth) + least)
    )
    return db.execute(grown).all()
