"""Study plans from files alone, with no server."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from services import tracing
from services.core.advice import MAX_OPEN_PLANS
from services.core.errors import InputError, NotEnoughDataError, NotFoundError
from services.core.learning import Plan
from services.core.progress import Progress
from services.counterfactual import Planner
from services.flows.students.answer_logs import Log

STUDENTS_AT_A_TIME = 200


@dataclass(frozen=True)
class ModelChoice:
    path: Path | None = None  # load this, and do not train
    heads: int | None = None
    kind: str | None = None
    folds: int | None = None
    save: Path | None = None


@dataclass(frozen=True)
class PlannedLog:
    model: dict[str, Any]  # its kind and origin, and whichever metrics could be measured
    plans: dict[str, list[Plan]]  # by student


def plan_students(
    log: Log, choice: ModelChoice, students: Sequence[str], threshold: float, solver: str, progress: Progress
) -> PlannedLog:
    if unknown := [student for student in students if student not in log.histories]:
        raise NotFoundError(f"The log has no answers by student {unknown[0]!r}.")
    Planner(tracing.preset_model(), log.syllabus, threshold=threshold, solver=solver)  # fails before training
    model, about = choose_model(log, choice, progress, paper=False)
    planner = Planner(model, log.syllabus, threshold=threshold, solver=solver)
    plans: dict[str, list[Plan]] = {}
    students = list(dict.fromkeys(students)) or sorted(log.histories)
    for start in range(0, len(students), STUDENTS_AT_A_TIME):
        batch = students[start : start + STUDENTS_AT_A_TIME]
        histories = [log.histories[student] for student in batch]
        needs = [trace.needs[:MAX_OPEN_PLANS] for trace in planner.trace(histories)]
        planned = planner.plan(histories, planner.explain(histories, needs))
        plans.update(zip(batch, planned, strict=True))
        progress("plans", start + len(batch), len(students))
    return PlannedLog(about, plans)


def choose_model(
    log: Log, choice: ModelChoice, progress: Progress, *, paper: bool, test: Log | None = None
) -> tuple[tracing.TracingModel, dict[str, Any]]:
    """Load or train the model, and say what is known of its quality."""
    if choice.path and (choice.kind or choice.folds):
        raise InputError("--kind and --folds are for training, so they do not go with --model.")
    if choice.save and not choice.save.parent.is_dir():
        raise InputError(f"Cannot save the model: there is no folder {choice.save.parent}.")
    training, held_out = (log.histories, test.histories) if test else tracing.split_students(log.histories)
    options: dict[str, Any] = {"kind": choice.kind, "device": tracing.choose_device(), "progress": progress}
    if choice.path:
        model = _loaded(choice.path, choice.heads, test or log).to(options["device"])
        about = {"origin": "loaded"} | tracing.evaluate(model, (test or log).histories, log.syllabus)
    elif paper:
        if not held_out:
            raise NotEnoughDataError("Too few students to hold some out for testing. Give --test.")
        model = tracing.train_model(training, log.syllabus, paper=True, **options)
        about = {"origin": "trained"} | tracing.evaluate(model, held_out, log.syllabus)
    else:
        model, about = _trained_or_preset(log, options)
    if choice.folds:
        folds = tracing.cross_validate(log.histories, log.syllabus, choice.folds, paper=paper, **options)
        about["folds"] = folds
    if choice.save:
        choice.save.write_bytes(tracing.dump_model(model))
    return model, {"kind": model.kind} | about


def _trained_or_preset(log: Log, options: dict[str, Any]) -> tuple[tracing.TracingModel, dict[str, Any]]:
    preset = tracing.preset_model()
    try:
        challenger = tracing.train_challenger(log.histories, log.syllabus, incumbent=preset, **options)
    except NotEnoughDataError:
        if options["kind"]:
            raise
        return preset, {"origin": "preset"}
    if challenger.better or options["kind"]:
        return challenger.model, {"origin": "trained"} | challenger.metrics
    return preset, {"origin": "preset"} | challenger.incumbent_metrics


def _loaded(path: Path, heads: int | None, log: Log) -> tracing.TracingModel:
    with path.open("rb") as file:
        ours = file.read(9).endswith(b"{")  # a safetensors header, after its length
    model = tracing.load_model(path.read_bytes()) if ours else tracing.load_pykt(path, heads=heads)
    answered = {concept for history in log.histories.values() for a in history for concept in a.concepts}
    if not model.starter and (unknown := answered.difference(model.vocabulary.concepts)):
        raise InputError(f"{path.name} does not know concept {min(unknown)!r}, so it cannot read this log.")
    return model
