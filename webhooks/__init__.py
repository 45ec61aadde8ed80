"""The Flask app: `gunicorn -c python:webhooks.gunicorn`."""

from flask import Flask

from services.core.logs import configure_logging
from services.core.settings import settings_or_exit
from webhooks import (
    api,
    class_api,  # noqa: F401 (it adds its routes to those of `api`)
    errors,
    follow_up_api,  # noqa: F401 (it adds its routes to those of `api`)
    health,
    intake,
    load,
    lti,
    menu,
    pilot_api,  # noqa: F401 (it adds its routes to those of `api`)
    teaching,
)
from webhooks.learning import views as learning
from webhooks.pages import display, languages


def create_app() -> Flask:
    configure_logging(settings_or_exit().log_level)
    app = Flask(__name__)
    errors.register(app)
    app.wsgi_app = load.within_limits(app.wsgi_app)  # type: ignore[assignment, method-assign]
    for area in (api, health, intake, learning, lti, menu):
        app.register_blueprint(area.blueprint)
    api.spec.register(app)
    display.register(app)
    languages.register(app)
    teaching.register(app)
    return app
