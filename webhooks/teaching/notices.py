"""The line that tells a teacher what their last action did. With no cookie to carry it, the address does."""

from typing import Any

from flask import g, redirect, request, url_for
from werkzeug import Response

from services.core.language import _
from webhooks.teaching.sending_notice import word_sending_notice


def redirect_saying(notice: str, endpoint: str, **values: Any) -> Response:
    """Go to a page that starts with these words. Name no student in them, since addresses get logged."""
    return redirect(url_for(endpoint, notice=notice, **values), 303)


def if_changed(is_changed: object, notice: str) -> str:
    """Return the notice if something was saved, and otherwise say that nothing was."""
    return notice if is_changed else _("Nothing was changed, since it was already so.")


def then_replanning(notice: str) -> str:
    return " ".join([notice, _("Plans will follow in a moment.")])


def current_notice() -> str | None:
    """Return the notice in the present address. Only someone who holds the link can have put it there."""
    if "visitor" not in g or "refusal" in g:
        return None
    return request.args.get("notice") or word_sending_notice(request.args.get("sent", ""))
