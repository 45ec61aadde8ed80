"""The Flask app: `gunicorn -c python:webhooks.gunicorn`."""

from flask import Flask

from services.core.logs import configure_logging
from services.core.settings import settings_or_exit
from webhooks import api, errors, health, intake, lti, pages


def create_app() -> Flask:
    configure_logging(settings_or_exit().log_level)
    app = Flask(__name__)
    errors.register(app)
    for area in (api, health, intake, lti):
        app.register_blueprint(area.blueprint)
    api.spec.register(app)
    pages.register(app)
    return app
