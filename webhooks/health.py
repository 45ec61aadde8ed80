"""Probes and metrics."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from services.flows.upkeep import operations
from services.flows.upkeep.metrics import Metrics

blueprint = Blueprint("health", __name__)


@blueprint.get("/")
def front_door() -> Response:
    text = "Recourse is running. Teachers open it from their course in the LMS, or from a `recourse link`.\n"
    return Response(text, mimetype="text/plain")


@blueprint.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/readyz")
def ready() -> tuple[dict[str, bool], int]:
    checks = operations.readiness()
    # Intake works without the broker, so its absence is reported but takes no server out of service.
    return vars(checks), 200 if checks.schema else 503


@blueprint.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(Metrics()), content_type=CONTENT_TYPE_LATEST)
