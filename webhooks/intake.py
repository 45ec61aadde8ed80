"""Where senders post: /ingest/NAME, with /statements for xAPI and /moodle for our plugin."""

import re

import orjson
from flask import Blueprint, Response, abort, g, jsonify, request
from werkzeug.exceptions import RequestEntityTooLarge

from services.core.errors import InputError, TooLargeError
from services.core.tallies import tally
from services.events.caliper import UnsupportedVersionError
from services.events.signature import KeysUnavailableError
from services.flows.inbound import intake, xapi_senders
from webhooks import load

MAX_BODY_BYTES = 32 * 2**20
MAX_BODY_VALUES = 3_000_000
XAPI_VERSIONS = ["1.0.0", "1.0.1", "1.0.2", "1.0.3", "2.0.0"]
VERSION_HEADER = "X-Experience-API-Version"
BROWSER_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST, PUT",
    "Access-Control-Allow-Headers": f"Authorization, Content-Type, If-Match, If-None-Match, {VERSION_HEADER}",
    "Access-Control-Allow-Credentials": "true",
    "Access-Control-Expose-Headers": f"Retry-After, {VERSION_HEADER}",
    "Access-Control-Max-Age": "3600",
    "Vary": "Origin",
}
# Moodle appends /statements to an endpoint that may already end with it.
STATEMENTS = re.compile(r"(statements/*)+")

blueprint = Blueprint("intake", __name__)


# One rule for every spelling, since Flask would answer a stray slash with a redirect, which loses events.
@blueprint.route("/ingest/<path:address>", methods=["GET", "OPTIONS", "POST", "PUT"], merge_slashes=False)
def receive(address: str) -> Response:
    name, _, resource = address.partition("/")
    resource = resource.strip("/")
    if not name.isprintable():
        abort(404)
    _admit_browser(name)
    if request.method == "OPTIONS":
        return Response(status=204)
    if resource == "about" and request.method in ("GET", "HEAD"):
        # Clients for 1.0, such as tincan, fail on a version that they don't know.
        older = request.headers.get(VERSION_HEADER, "").startswith("1.")
        return jsonify(version=XAPI_VERSIONS[:-1] if older else XAPI_VERSIONS)
    if STATEMENTS.fullmatch(resource):
        return _statements(name)
    if resource in intake.PLUGIN_KINDS and request.method == "POST":
        return jsonify(received=intake.receive_snapshots(name, _secret(), _body))
    if resource:
        abort(404, "Send xAPI to the source's url + /statements, and Caliper or Canvas events to its url.")
    if request.method != "POST":
        abort(405, "This address takes events that an LMS posts to it.", valid_methods=["POST"])
    # Canvas can set no header, so its secret may be in the URL.
    secret = _secret() or request.args.get("secret")
    try:
        return jsonify(received=intake.receive_events(name, secret, _body, _require_json))
    except UnsupportedVersionError as error:
        abort(422, str(error))
    except KeysUnavailableError as error:
        abort(503, str(error))


@blueprint.after_request
def finish_response(response: Response) -> Response:
    tally("intake_responses", response.status_code)
    asked = request.headers.get(VERSION_HEADER, "")
    response.headers[VERSION_HEADER] = "2.0.0" if asked.startswith("2.") else "1.0.3"
    if "origin" in g:
        response.headers.update({"Access-Control-Allow-Origin": g.origin, **BROWSER_HEADERS})
    return response


def _admit_browser(name: str) -> None:
    """Let a page read the reply if the operator has listed its origin. A sender needs its secret as well."""
    if not request.origin:
        return
    if request.origin in xapi_senders.list_origins(name):
        g.origin = request.origin
    elif request.method == "OPTIONS":
        abort(403, "Pages of this origin may not send here. See `recourse source allow-origins`.")


def _statements(name: str) -> Response:
    if request.method == "POST":
        ids = intake.receive_statements(name, _secret(), _body)
        return Response(orjson.dumps(ids), content_type="application/json")
    if request.method != "PUT":
        abort(
            405, description="Statements can be sent here, but not read back.", valid_methods=["POST", "PUT"]
        )
    intake.receive_statements(name, _secret(), _body, put_id=request.args.get("statementId", ""))
    return Response(status=204)


def _secret() -> str | None:
    credentials = request.authorization
    return (credentials.password or credentials.token) if credentials else None


def _body() -> bytes:
    if request.content_encoding not in (None, "identity"):
        abort(415, "Send the body uncompressed.")
    # A chunked body is cut at the limit without an error, so allow one byte more to see that.
    request.max_content_length = MAX_BODY_BYTES + 1
    try:
        body = load.read_body(request)
    except RequestEntityTooLarge:
        body = None
    if body is None or len(body) > MAX_BODY_BYTES:
        raise TooLargeError(
            f"The body is over the limit of {MAX_BODY_BYTES // 2**20} MiB; send smaller batches."
        )
    # Each value takes memory, however short it is.
    if len(body) > MAX_BODY_VALUES and sum(map(body.count, b"{[,")) > MAX_BODY_VALUES:
        raise TooLargeError(f"The body holds over {MAX_BODY_VALUES:,} JSON values; send smaller batches.")
    if not body:
        raise InputError("The body is empty; it should be JSON.")
    if request.mimetype == "multipart/mixed":  # statements come first, and their attachments are not kept
        _, *parts = body.split(f"--{request.mimetype_params.get('boundary')}".encode(), 2)
        return parts[0].partition(b"\r\n\r\n")[2] if parts else body
    return body


def _require_json() -> None:
    if not request.is_json:
        abort(415, "Caliper envelopes have the Content-Type application/json.")
