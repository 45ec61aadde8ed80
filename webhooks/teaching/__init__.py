"""Teachers' pages."""

from flask import Flask

from webhooks.pages import guard
from webhooks.teaching import (
    actions,
    assessments,
    concepts,
    exports,
    filters,
    follow_up,  # noqa: F401 (it adds its routes to those of `actions`)
    limits,
    notices,
    pilot,
    question_setup,  # noqa: F401 (it adds its routes to those of `concepts`)
    questions,
    replies,
    setup,
    students,  # noqa: F401 (it adds its routes to those of `views`)
    uploads,
    views,
    writing,  # noqa: F401 (it adds its routes to those of `actions`)
)

guard.protect(views.blueprint, "teacher", taking_files=["teach.uploads.upload"])
views.blueprint.before_request(limits.refuse_course_wide)
views.blueprint.before_request(pilot.load_pilot)
views.blueprint.context_processor(lambda: {"notice": notices.current_notice()})
for area in (actions, assessments, concepts, exports, pilot, questions, replies, setup, uploads):
    views.blueprint.register_blueprint(area.blueprint)


def register(app: Flask) -> None:
    filters.register(app)
    app.register_blueprint(views.blueprint)
