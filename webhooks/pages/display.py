"""Wording and helpers for the templates."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from flask import Flask, g, redirect, request, url_for
from werkzeug import Response

from services.core.shares import Share, auc_interval
from services.core.weekly import MIN_STUDENTS
from services.core.wording import amount, lever_name

# With no cookie to carry a message, the address names one of these.
NOTICES = {
    "saved": "Saved.",
    "replanning": "Saved. Plans will follow in a moment.",
    "sent": "Sent.",
    "queued": "It will be sent again in a moment.",
    "judged": "Noted.",
    "staff": "They no longer count as a student. You can undo that under Set-up.",
    "dropped": "That step is left out of this student's plans.",
}


def register(app: Flask) -> None:
    for each in (day, percent, span, chance, sentence):
        app.add_template_filter(each)
    app.add_template_filter(amount, "counted")
    app.add_template_filter(lever_name, "lever")
    for helper in (this_page, share, auc_interval):
        app.add_template_global(helper)
    app.jinja_env.globals["min_students"] = MIN_STUDENTS
    app.context_processor(
        lambda: {"course": g.get("course"), "notice": NOTICES.get(request.args.get("done", ""))}
    )


def done(notice: str, endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, done=notice, **values), 303)


def this_page(**changes: Any) -> str:
    kept = {name: value for name, value in request.args.items() if name != "done"}
    return f"{request.script_root}{request.path}?{urlencode(kept | changes)}"


def page_number() -> int:
    return request.args.get("page", 1, type=int)


def day(moment: date) -> str:
    if isinstance(moment, datetime):
        moment = moment.astimezone(ZoneInfo(g.course.timezone))
    return f"{moment.day} {moment:%b %Y}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def span(interval: Sequence[float]) -> str:
    return " to ".join(map(percent, interval))


def share(count: int, students: int) -> Share:
    return Share(count, students, students)


def chance(risk: float) -> str:
    """No model is certain."""
    return percent(min(max(risk, 0.01), 0.99))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
