"""Probes and metrics."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from services.flows import health

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/readyz")
def ready() -> tuple[dict[str, bool], int]:
    checks = health.readiness()
    # Intake works without the broker, so its absence is reported but takes no server out of service.
    return checks, 200 if checks["schema"] else 503


@blueprint.get("/metrics")
def metrics() -> Response:
    # Read from PostgreSQL at each scrape, so every web process gives the same figures.
    registry = CollectorRegistry()
    for name, meaning, value in health.gauges():
        Gauge(f"recourse_{name}", meaning, registry=registry).set(value)
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
