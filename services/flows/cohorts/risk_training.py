"""The risk model for a course on a given day: found by its training data, and trained if it is new."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import structlog

from services.core.errors import NotEnoughDataError
from services.core.progress import Progress, silently
from services.core.records import Course
from services.core.runs import Run
from services.core.settings import secret_key
from services.core.weekly import MIN_STUDENTS, AsOf, Basis, ModelFacts, Quality
from services.flows.cohorts.assumed_dates import assume_dates
from services.flows.cohorts.weekly_schedule import MAX_RUNS
from services.flows.course_calendar import dates_of, so_far, start_of, today_in
from services.flows.transaction import transaction
from services.risk import choice, storage, training
from services.risk.model import RiskModel
from services.risk.preset import load_preset
from services.risk.scoring import Model
from services.store.cohorts import reviews, risk_models
from services.store.cohorts.runs import load_run
from services.store.database import snapshot

_MAX_STUDENTS = 6000  # more adds time and no accuracy
_LEAST_GAIN = 0.02

log = structlog.get_logger()


@dataclass(frozen=True)
class CourseModel:
    """The model that reviews a course."""

    model: Model
    facts: ModelFacts | None  # None for the preset as it is shipped
    runs: list[Run]  # the course's own finished ones


@dataclass(frozen=True)
class _FinishedRun:
    course: Course
    run: Run

    @property
    def results(self) -> int:
        return int(self.run.students["failed"].count())


@dataclass(frozen=True)
class _OwnModel:
    """A model of a course's own runs, which gives probabilities."""

    model: RiskModel
    facts: ModelFacts
    keys: list[str]  # of its runs
    runs: list[Run]

    @property
    def promoted(self) -> bool:
        """Whether it ranks well, and beats the base rate on all held-out students and on the latest run's."""
        return self.facts.ranks_well and min(self.model.gain, self.model.latest_gain) >= _LEAST_GAIN


@dataclass(frozen=True)
class _Stage:
    progress: float  # the share of the course that has passed


@dataclass(frozen=True)
class StageQuality(Quality, _Stage):
    """A model's quality at one stage of the course. The stage is a base class so that it is printed first."""


@dataclass(frozen=True)
class RiskTrainingSummary:
    version: int
    promoted: bool  # whether the course has a model of its own, with probabilities
    basis: Basis
    courses: list[str]
    log_loss_saved: float | None
    weights: dict[str, float]  # of each model in the ensemble
    held_out: list[StageQuality]


def train(course: Course, day: date | None, report: Progress = silently) -> RiskTrainingSummary:
    """Get ready the model that a review on `day` would use: by default today, or the course's last day."""
    course = assume_dates(course)
    today, end = today_in(course), dates_of(course)[1]
    moments = [start_of(course, day or min(today, end))]
    if not day and today > end:
        moments.append(so_far(course, today))  # a first run, for those that follow it
    with reviews.course_lock(course.id):
        for as_of in moments:
            if learned := _learn(course, as_of, report):
                return _summarise(learned)
            refined = _refine_preset(course, as_of, report)
            if refined.facts:
                courses = list(refined.facts.courses)
                return RiskTrainingSummary(refined.facts.version, False, "preset", courses, None, {}, [])
    raise NotEnoughDataError(
        f"Course {course.key!r} is reviewed with the preset, which needs no training. To improve on it, "
        "Recourse needs a finished run in which some passed and some did not. Import an earlier run with its "
        "dates, activity and results."
    )


def model_for(course: Course, as_of: AsOf, report: Progress = silently) -> CourseModel:
    """Choose the course's own model if it is good enough, and otherwise the preset, refined if it can be."""
    learned = _learn(course, as_of, report)
    if learned and learned.promoted:
        return CourseModel(learned.model, learned.facts, learned.runs)
    return _refine_preset(course, as_of, report)


def _summarise(learned: _OwnModel) -> RiskTrainingSummary:
    return RiskTrainingSummary(
        version=learned.facts.version,
        promoted=learned.promoted,
        basis="model" if learned.promoted else "preset",
        courses=learned.keys,
        log_loss_saved=learned.model.gain,
        weights={name: weight for name, (weight, _) in learned.model.parts.items()},
        held_out=[StageQuality(at, **asdict(quality)) for at, quality in learned.model.quality.items()],
    )


def _learn(course: Course, as_of: AsOf, report: Progress) -> _OwnModel | None:
    """Find or train a model of the course's own runs, if they are enough."""
    own, _ = _finished_runs(course, as_of)
    learned = None
    # Without the latest run, they give the model that was in use before that run ended.
    for courses in (own[:MAX_RUNS], own[1 : MAX_RUNS + 1]):
        with suppress(NotEnoughDataError):
            learned = _learn_from(courses, as_of, report) or learned
        if learned and learned.promoted:
            break
    return learned


def _learn_from(courses: Sequence[Course], as_of: AsOf, report: Progress) -> _OwnModel | None:
    used = [each for each in _load_runs(courses, as_of, report) if each.results >= MIN_STUDENTS]
    runs = [each.run for each in used]
    if not choice.has_enough_students(runs):
        return None
    name, source_id = storage.fingerprint(runs), courses[0].source_id
    if not (found := _find(source_id, name)):
        report("Training the risk model", 0, 1)
        model = training.train(runs)
        ranks_well = choice.ranks_as_well(model, load_preset(), runs)
        found = _save(source_id, name, model, _facts(used) | {"gain": model.gain, "ranks_well": ranks_well})
        report("Training the risk model", 1, 1)
    return _OwnModel(*found, [each.course.key for each in used], runs)


def _refine_preset(course: Course, as_of: AsOf, report: Progress) -> CourseModel:
    own_courses, other_courses = _finished_runs(course, as_of)
    loaded = _load_runs([*own_courses, *other_courses][:MAX_RUNS], as_of, report)
    own = [each for each in loaded if each.course in own_courses]
    others = [each for each in loaded if each.course in other_courses and each.results >= MIN_STUDENTS]
    if not own and not others:
        return CourseModel(load_preset(), None, [])
    own_runs, by_curriculum = [each.run for each in own], defaultdict(list)
    for each in others:
        by_curriculum[each.course.curriculum_id].append(each.run)
    other_runs = list(by_curriculum.values())
    name = storage.refinement_fingerprint(own_runs, other_runs)
    if not (found := _find(course.source_id, name)):
        refined = choice.best_refinement(load_preset(), own_runs, other_runs)
        used = (own if refined.from_own_runs else []) + (others if refined.from_other_courses else [])
        borrowed = len(other_runs) if refined.from_other_courses else 0
        learned_from = _facts(used) | {
            "gain": None,
            "other_courses": borrowed,
            "own_runs": refined.from_own_runs,
        }
        found = _save(course.source_id, name, refined.model, learned_from)
    model, facts = found
    return CourseModel(model, facts if facts.courses else None, own_runs)


def _finished_runs(course: Course, as_of: AsOf) -> tuple[list[Course], list[Course]]:
    """List the curriculum's finished runs, and the rest of the source's, the latest first."""
    with snapshot() as db:
        finished = risk_models.finished_runs(db, course, as_of.date, as_of.cutoff)
    own = [run for run in finished if run.curriculum_id == course.curriculum_id]
    return own, [run for run in finished if run not in own]


def _load_runs(courses: Sequence[Course], as_of: AsOf, report: Progress) -> list[_FinishedRun]:
    loaded = []
    with snapshot() as db:
        for done, course in enumerate(courses):
            report("Reading finished runs", done, len(courses))
            run = load_run(db, course, as_of.cutoff, sample=_MAX_STUDENTS // len(courses))
            loaded.append(_FinishedRun(course, run))
            report("Reading finished runs", done + 1, len(courses))
    return loaded


def _facts(used: Sequence[_FinishedRun]) -> dict[str, Any]:
    return {
        "courses": [each.course.name or each.course.key for each in used],
        "students": sum(each.results for each in used),
        "failed": sum(int(each.run.students["failed"].sum()) for each in used),
    }


def _find(source_id: int, name: str) -> tuple[Any, ModelFacts] | None:
    """Load the stored model of this name, unless there is none or it is not as we signed it."""
    with snapshot() as db:
        if not (stored := risk_models.find_model(db, source_id, name)):
            return None
        facts = risk_models.model_facts(db, stored.id)
    if model := storage.load_signed(stored.pickled, stored.signature, name, secret_key()):
        return model, facts
    log.warning("A stored risk model's signature is wrong, so it is being trained again", version=stored.id)
    return None


def _save(source_id: int, name: str, model: Model, facts: dict[str, Any]) -> tuple[Any, ModelFacts]:
    pickled, signature = storage.dump_signed(model, name, secret_key())
    with transaction() as db:
        version = risk_models.save_model(db, source_id, name, pickled, signature, facts)
        return model, risk_models.model_facts(db, version)
