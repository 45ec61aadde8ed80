"""Who may open a page, and the headers that keep it to them."""

import re
from collections.abc import Collection
from typing import Any

from flask import Blueprint, Response, g, render_template, request, url_for
from werkzeug.datastructures import ImmutableMultiDict
from werkzeug.exceptions import Forbidden, HTTPException, RequestEntityTooLarge

from services.core.errors import InputError
from services.core.language import N_, _
from services.flows.people import access
from services.flows.upkeep import audit
from webhooks.errors import describe
from webhooks.pages.languages import answer_in, answer_in_browsers_language

MAX_UPLOAD_MEGABYTES = 20
_PLACEHOLDER = re.compile("<.*?>")
_POLICY = "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'"
# Only a student's page has a script, which keeps its ticks up to date.
_SCRIPT_POLICY = {"teacher": "", "student": "; script-src 'self'; connect-src 'self'"}
_HOME = {"teacher": "teach.today", "student": "learn.home"}
# In place of Werkzeug's words, which are for programmers and only in English.
_HTTP_ERRORS = {
    400: N_("The form was incomplete, so nothing was changed. Reload its page, and try again."),
    413: N_("That is too large to send, so nothing was changed. Go back, and shorten it."),
}


def protect(
    blueprint: Blueprint,
    role: access.PageRole,
    *,
    unaudited: Collection[str] = (),
    taking_files: Collection[str] = (),
) -> None:
    """Admit only the holder of a live link, whose secret is the first part of every address.

    The endpoints in `taking_files` refuse a form that is too large themselves: see `g.is_too_large`.
    """

    @blueprint.url_value_preprocessor
    def take_secret(_endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.secret = (values or {}).pop("secret")

    @blueprint.url_defaults
    def keep_secret(_endpoint: str, values: dict[str, Any]) -> None:
        values["secret"] = g.secret
        if section := request.args.get("section"):  # a teacher's choice holds from page to page
            values.setdefault("section", section)

    @blueprint.before_request
    def admit() -> None:
        request.max_content_length = MAX_UPLOAD_MEGABYTES * 2**20
        request.max_form_parts = 50_000  # a note can go to a whole class
        answer_in_browsers_language()
        g.visitor = access.find_visitor(g.secret, role, request.args.get("section"))
        g.course = g.visitor.course
        answer_in(g.visitor.language)
        if request.method == "POST" and _is_from_another_site():
            raise Forbidden(
                _("This form was not sent from one of Recourse's own pages, so nothing was changed.")
            )
        if request.endpoint in taking_files:
            g.is_too_large = _drop_form_if_too_large()
        if any("\0" in value for values in request.values.listvalues() for value in values):
            raise InputError(_("The text holds a NUL character, which cannot be stored."))
        if request.endpoint in unaudited:
            return
        named = [(request.view_args or {}).get("enrolment_id", 0), *request.form.getlist("to", int)]
        page = str(request.url_rule).replace("/<secret>", "")
        audit.note_visit(g.visitor, role, f"{request.method} {_PLACEHOLDER.sub('*', page)}", named)

    @blueprint.errorhandler(Exception)
    def explain(error: Exception) -> tuple[str, int]:
        message, status = describe(error)
        if isinstance(error, HTTPException) and status in _HTTP_ERRORS:
            message = _(_HTTP_ERRORS[status])
        back = url_for(_HOME[role]) if "visitor" in g else None
        return render_template(
            "pages/error.html", message=message, back=back, typed=_typed_text()
        ), 403 if status == 401 else status

    blueprint.after_request(lambda response: _add_headers(response, role))


def _drop_form_if_too_large() -> bool:
    """Put an empty form in place of one that is over the limit, which is left unread."""
    try:
        request.files  # noqa: B018 (it reads the form)
    except RequestEntityTooLarge:
        request.form, request.files = ImmutableMultiDict(), ImmutableMultiDict()
        return True
    return False


def _typed_text() -> str | None:
    """Return the message in a form that was refused, so that it is not lost to an expired link."""
    try:
        return None if _is_from_another_site() else request.form.get("text")
    except HTTPException:  # the form itself could not be read
        return None


def _is_from_another_site() -> bool:
    """Say whether another site sent the request. A browser too old for `Sec-Fetch-Site` sends `Origin`."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    return (
        site != "same-origin" if site else origin is not None and origin.partition("://")[2] != request.host
    )


def _add_headers(response: Response, role: access.PageRole) -> Response:
    # With no visitor the page is only an error, which must be readable inside whichever LMS framed it.
    framing = f"; frame-ancestors 'self' {' '.join(g.visitor.frame_ancestors)}" if "visitor" in g else ""
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers.update(
        {
            "Content-Security-Policy": _POLICY + _SCRIPT_POLICY[role] + framing,
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "X-Robots-Tag": "noindex",
        }
    )
    return response
