"""Training a curriculum's tracing model, and promoting it if it beats the one in use."""

from dataclasses import dataclass, replace
from typing import Any

import structlog
from sqlalchemy import Connection

from services.core.errors import NotEnoughDataError
from services.core.learning import History, Syllabus
from services.core.progress import Progress, silently
from services.flows.batches import JobBatch
from services.flows.students import model_versions
from services.flows.students.planners import load_model_in_use
from services.flows.transaction import transaction
from services.store import courses
from services.store.content import curricula
from services.store.content.syllabus import load_syllabus
from services.store.database import snapshot
from services.store.people import enrolments
from services.store.students import histories, models
from services.tracing import choose_device, dump_model, train_challenger

log = structlog.get_logger()


@dataclass(frozen=True)
class TrainedModel:
    version: int
    kind: str
    metrics: dict[str, Any]
    previous_metrics: dict[str, Any]
    promoted: bool
    pinned: bool


def train(
    curriculum_id: int,
    *,
    kind: str | None = None,
    pin: bool = False,
    progress: Progress = silently,
) -> TrainedModel:
    device = choose_device()
    with snapshot() as db:
        answers, syllabus = _load_curriculum(db, curriculum_id)
        incumbent_id, incumbent = load_model_in_use(db, curriculum_id, device)
    with transaction() as db:  # noted first, so that too little data is not tried again until there is more
        curricula.update_curriculum(db, curriculum_id, answers_at_training=sum(map(len, answers.values())))
    trained = train_challenger(
        answers, syllabus, incumbent=incumbent, kind=kind, device=device, progress=progress
    )
    with transaction() as db:
        pinned = curricula.get_curriculum(db, curriculum_id, lock=True).model_pinned
        version = models.add_model(
            db, curriculum_id, trained.model.kind, dump_model(trained.model), trained.metrics
        )
        # Beating a model that has been replaced meanwhile proves nothing.
        promoted = pin or (
            trained.better and not pinned and models.version_in_use(db, curriculum_id) == incumbent_id
        )
        if promoted:
            model_versions.switch(db, curriculum_id, version, pinned=pin)
    return TrainedModel(
        version, trained.model.kind, trained.metrics, trained.incumbent_metrics, promoted, pin or pinned
    )


def run_job(batch: JobBatch) -> None:
    with snapshot() as db:
        curriculum_id = courses.course_by_id(db, batch.course_id).curriculum_id
    try:
        result = train(curriculum_id)
    except NotEnoughDataError as error:
        log.info("Training waits for more answers", reason=str(error))
    else:
        log.info("Trained a tracing model", **vars(result))


def _load_curriculum(db: Connection, curriculum_id: int) -> tuple[dict[str, History], Syllabus]:
    """Load every run's histories, keyed by person first so that a repeater stays on one side of a split."""
    answers: dict[str, History] = {}
    syllabus = Syllabus((), (), {})
    for course in courses.courses_of_curriculum(db, curriculum_id):
        people = enrolments.person_keys(db, course.id)
        loaded = histories.load_histories(db, people)
        answers |= {f"{people[key]}\x1f{course.key}": history for key, history in loaded.items() if history}
        own = load_syllabus(db, course)
        concepts = tuple(sorted({*syllabus.concepts, *own.concepts}))
        syllabus = replace(own, concepts=concepts, questions={**syllabus.questions, **own.questions})
    return dict(sorted(answers.items())), syllabus
