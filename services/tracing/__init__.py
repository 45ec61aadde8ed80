"""Knowledge-tracing models and their training."""

from services.tracing.devices import choose_device
from services.tracing.model import KINDS, Probe, TracingModel, preset_model
from services.tracing.storage import dump_model, load_model, load_pykt
from services.tracing.training import (
    Challenger,
    cross_validate,
    evaluate,
    split_students,
    train_challenger,
    train_model,
)

__all__ = [
    "KINDS",
    "Challenger",
    "Probe",
    "TracingModel",
    "choose_device",
    "cross_validate",
    "dump_model",
    "evaluate",
    "load_model",
    "load_pykt",
    "preset_model",
    "split_students",
    "train_challenger",
    "train_model",
]
