"""The risk model for a course on a given day: found by its training data, and trained if it is new."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date

import structlog

from services.core.errors import NotEnoughDataError
from services.core.progress import Progress, silently
from services.core.records import Course
from services.core.runs import Run
from services.core.settings import secret_key
from services.core.weekly import MIN_STUDENTS, AsOf, Quality
from services.flows.cohorts.weekly_schedule import MAX_RUNS
from services.flows.course_calendar import dates_of, so_far, start_of, today_in
from services.flows.transaction import transaction
from services.risk import storage, training
from services.risk.model import RiskModel
from services.store.cohorts import reviews, risk_models
from services.store.cohorts.runs import load_run
from services.store.database import snapshot

_MAX_STUDENTS = 6000  # more adds time and no accuracy
_LEAST_GAIN = 0.02

log = structlog.get_logger()


@dataclass(frozen=True)
class LearnedRiskModel:
    version: int
    model: RiskModel
    courses: list[str]
    runs: list[Run]

    @property
    def promoted(self) -> bool:
        """Whether it beats the base rate, as it must, on all held-out students and on the latest run's."""
        return min(self.model.gain, self.model.latest_gain) >= _LEAST_GAIN


@dataclass(frozen=True)
class _Stage:
    progress: float  # the share of the course that has passed


@dataclass(frozen=True)
class StageQuality(Quality, _Stage):
    """A model's quality at one stage of the course. The stage is a base class so that it is printed first."""


@dataclass(frozen=True)
class RiskTrainingSummary:
    version: int
    promoted: bool
    courses: list[str]
    log_loss_saved: float
    weights: dict[str, float]  # of each model in the ensemble
    held_out: list[StageQuality]


def train(course: Course, day: date | None, report: Progress = silently) -> RiskTrainingSummary:
    """Get ready the model that a review on `day` would use: by default today, or the course's last day."""
    today, end = today_in(course), dates_of(course)[1]
    with reviews.course_lock(course.id):
        try:
            learned = learn(course, start_of(course, day or min(today, end)), report)
        except NotEnoughDataError:
            if day or today <= end:
                raise
            learned = learn(course, so_far(course, today), report)  # a first run, for those that follow it
    return RiskTrainingSummary(
        version=learned.version,
        promoted=learned.promoted,
        courses=learned.courses,
        log_loss_saved=learned.model.gain,
        weights={name: weight for name, (weight, _) in learned.model.parts.items()},
        held_out=[StageQuality(at, **asdict(quality)) for at, quality in learned.model.quality.items()],
    )


def learn(course: Course, as_of: AsOf, report: Progress) -> LearnedRiskModel:
    """Find or train a model on each choice of finished runs in turn, until one is good enough to use."""
    learned = None
    for courses in _choices(course, as_of):
        try:
            learned = _learn_from(courses, as_of, report)
        except NotEnoughDataError:
            continue
        if learned.promoted:
            break
    if learned is None:
        raise NotEnoughDataError(training.NEEDS)
    return learned


def _choices(course: Course, as_of: AsOf) -> Iterator[list[Course]]:
    """Yield the curriculum's finished runs and then the source's, each with and without the latest."""
    with snapshot() as db:
        finished = risk_models.finished_runs(db, course, as_of.date, as_of.cutoff)
    own = [run for run in finished if run.curriculum_id == course.curriculum_id]
    everything = [*own, *(run for run in finished if run not in own)]
    for runs in (own, everything) if len(own) < min(len(finished), MAX_RUNS) else (own,):
        # Without its latest run, a choice gives the model that was in use before that run ended.
        yield from filter(None, (runs[:MAX_RUNS], runs[1 : MAX_RUNS + 1]))


def _learn_from(courses: Sequence[Course], as_of: AsOf, report: Progress) -> LearnedRiskModel:
    runs = {}
    with snapshot() as db:
        for done, course in enumerate(courses):
            report("Reading finished runs", done, len(courses))
            run = load_run(db, course, as_of.cutoff, sample=_MAX_STUDENTS // len(courses))
            if run.students["failed"].count() >= MIN_STUDENTS:
                runs[course.key] = run
        report("Reading finished runs", len(courses), len(courses))
        name, source_id = storage.fingerprint(list(runs.values())), courses[0].source_id
        stored = risk_models.find_model(db, source_id, name)
    if stored and (model := storage.load_signed(stored.pickled, stored.signature, name, secret_key())):
        return LearnedRiskModel(stored.id, model, list(runs), list(runs.values()))
    if stored:
        log.warning(
            "A stored risk model's signature is wrong, so it is being trained again", version=stored.id
        )
    report("Training the risk model", 0, 1)
    model = training.train(list(runs.values()))
    facts = {
        "courses": [course.name or course.key for course in courses if course.key in runs],
        "students": sum(int(run.students["failed"].count()) for run in runs.values()),
        "failed": sum(int(run.students["failed"].sum()) for run in runs.values()),
        "gain": model.gain,
    }
    pickled, signature = storage.dump_signed(model, name, secret_key())
    with transaction() as db:
        version = risk_models.save_model(db, source_id, name, pickled, signature, facts)
    report("Training the risk model", 1, 1)
    return LearnedRiskModel(version, model, list(runs), list(runs.values()))
