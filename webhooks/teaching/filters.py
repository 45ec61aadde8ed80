"""The filters and functions that only teachers' templates use."""

from collections.abc import Iterable
from functools import reduce

from flask import Flask, url_for
from markupsafe import Markup

from services.core.language import _, format_percent
from services.core.shares import Share, auc_interval
from services.core.weekly import MIN_STUDENTS
from services.core.wording import lever_name
from services.flows.teaching.students import Student
from webhooks.teaching import charts


def register(app: Flask) -> None:
    app.jinja_env.filters.update(
        student_link=link_to_student, chance=format_chance, in_order=join_in_order, lever=lever_name
    )
    for helper in (share_of_students, auc_interval, charts.path_graph, charts.timeline_series):
        app.add_template_global(helper)
    app.jinja_env.globals["min_students"] = MIN_STUDENTS


def link_to_student(student: Student) -> Markup:
    return Markup('<a href="{}">{}</a>').format(
        url_for("teach.student", enrolment_id=student.id), student.label
    )


def format_chance(risk: float) -> str:
    """Write a risk as a percentage from 1 to 99, since no model is certain."""
    return format_percent(min(max(risk, 0.01), 0.99))


def join_in_order(names: Iterable[str]) -> str:
    """Join names as in "a, then b, then c"."""
    return reduce(
        lambda earlier, later: _("%(earlier)s, then %(later)s", earlier=earlier, later=later), names
    )


def share_of_students(count: int, students: int) -> Share:
    return Share(count, students, students)
