"""Teachers' pages."""

from flask import Flask

from webhooks.pages import guard
from webhooks.teaching import actions, charts, concepts, exports, setup, uploads, views

guard.protect(views.blueprint, "teacher")
for area in (actions, concepts, exports, setup, uploads):
    views.blueprint.register_blueprint(area.blueprint)


def register(app: Flask) -> None:
    for helper in (charts.path_graph, charts.timeline_series):
        app.add_template_global(helper)
    app.register_blueprint(views.blueprint)
