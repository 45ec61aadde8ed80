"""The Flask app: `gunicorn -c python:webhooks.gunicorn`."""

from flask import Flask

from services.core.logs import configure_logging
from webhooks import errors, health, intake, lti


def create_app() -> Flask:
    configure_logging()
    app = Flask(__name__)
    errors.register(app)
    for area in (health, intake, lti):
        app.register_blueprint(area.blueprint)
    return app
