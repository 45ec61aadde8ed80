"""The Celery app: `celery -A worker worker` and `celery -A worker beat`."""

from celery import Celery

from worker import startup

app = Celery("recourse", config_source="celeryconfig")
startup.connect_signals()
