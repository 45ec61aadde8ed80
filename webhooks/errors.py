"""Every failure as `{"error": message}` with its status."""

import structlog
from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException

from services.core.errors import AuthenticationError, NotFoundError, RecourseError, TooLargeError
from services.core.language import _
from services.core.tallies import tally
from services.core.vault import WrongKeyError
from services.flows.upkeep.operations import database_fault

_STATUSES = {
    AuthenticationError: 401,
    NotFoundError: 404,
    TooLargeError: 413,
    WrongKeyError: 500,
    RecourseError: 400,
}

log = structlog.get_logger()


def register(app: Flask) -> None:
    app.register_error_handler(Exception, _as_json)


def describe(error: Exception) -> tuple[str, int]:
    """Return a message that is safe to show, and the HTTP status."""
    if isinstance(error, HTTPException):
        return error.description or error.name, error.code or 500
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return str(error), status
    if fault := database_fault(error):
        log.warning(fault)
        tally("failed_requests", 503)
        return fault, 503
    log.error("Request failed", exc_info=error)
    tally("failed_requests", 500)
    return _("Something went wrong on our side. The server's log has the details."), 500


def _as_json(error: Exception) -> Response:
    message, status = describe(error)
    response = jsonify(error=message)
    response.status_code = status
    if status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="Recourse", Basic realm="Recourse"'
    if status == 503:
        response.headers["Retry-After"] = "5"
    if isinstance(error, HTTPException):
        response.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
    return response
