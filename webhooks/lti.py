"""LTI 1.3: login, launch, our keys and dynamic registration. None of it needs a cookie."""

from typing import Any

from flask import Blueprint, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue

from services.core.errors import InputError
from services.core.language import _
from services.flows.lti import launches, registration, signing_keys
from webhooks.errors import describe
from webhooks.pages.languages import answer_in, answer_in_browsers_language

MAX_FORM_BYTES = 256 * 2**10

blueprint = Blueprint("lti", __name__, url_prefix="/lti")
blueprint.before_request(answer_in_browsers_language)


@blueprint.before_request
def limit_size() -> None:
    request.max_content_length = MAX_FORM_BYTES


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    return redirect(launches.begin_login(request.values), 303)


@blueprint.route("/launch", methods=["GET", "POST"])
def launch() -> ResponseReturnValue:
    if refusal := request.form.get("error"):
        raise InputError(
            _(
                "The LMS did not sign you in (%(reason)s). Log in to it again, then open Recourse.",
                reason=refusal[:100],
            )
        )
    if "id_token" not in request.form:
        raise InputError(_("This is not an LTI 1.3 launch. Open Recourse from a course in your LMS."))
    verified = launches.use_launch(request.form.get("state", ""), request.form["id_token"])
    answer_in(verified.language)
    return redirect(launches.complete_launch(verified), 303)


@blueprint.get("/jwks")
def jwks() -> dict[str, Any]:
    return {"keys": signing_keys.public_keys()}


@blueprint.get("/register/<secret>")
def register(secret: str) -> str:
    configuration_url, token = (
        request.args.get(name, "") for name in ("openid_configuration", "registration_token")
    )
    registration.accept_invitation(secret, configuration_url, token)
    return render_template("lti/registered.html")


@blueprint.errorhandler(Exception)
def refuse(error: Exception) -> tuple[str, int]:
    message, status = describe(error)
    return render_template("lti/refused.html", message=message), status


@blueprint.after_request
def protect(response: Response) -> Response:
    # Any site may frame these: they hold nothing private, and a refusal has to be readable in the LMS.
    response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'self'; script-src 'self'"
    response.headers["Cache-Control"] = "no-store"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
