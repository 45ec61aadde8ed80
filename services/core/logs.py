"""One JSON line per log record, ours and the libraries' alike, with no names, answers or secrets."""

import logging
import re
import sys
import traceback
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict, ExcInfo, Processor

# These describe the program or the machine. Other errors' messages can quote a student's data.
_SAFE_TO_QUOTE = (AttributeError, ImportError, MemoryError, NameError, OSError, RuntimeError, TypeError)
_OUR_SECRETS = re.compile(r"[0-9a-f]{48}")


class _Stderr(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr  # a progress bar replaces it while it draws
        super().emit(record)


def configure_logging(level: str) -> None:
    context: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.ExceptionRenderer(_describe_error),
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *context, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = _Stderr()
    handler.setFormatter(
        formatter(foreign_pre_chain=context, processors=[formatter.remove_processors_meta, _as_json])
    )
    logging.basicConfig(handlers=[handler], level=level, force=True)
    logging.captureWarnings(True)
    gunicorn = logging.getLogger("gunicorn.error")
    gunicorn.handlers, gunicorn.propagate = [], True
    # Celery would log lines for every wake-up, and httpx every address that it calls.
    for chatty in ("app.trace", "beat", "worker.request", "worker.strategy"):
        logging.getLogger(f"celery.{chatty}").setLevel(logging.WARNING)
    for chatty in ("alembic.runtime.plugins", "httpx", "httpcore"):
        logging.getLogger(chatty).setLevel(logging.WARNING)


def _describe_error(exc_info: ExcInfo) -> str:
    """The traceback of an error and of its causes. Only at DEBUG does it hold every message."""
    error: BaseException | None = exc_info[1]
    parts: list[str] = []
    while error and len(parts) < 5:
        bad_sql = str(getattr(error, "sqlstate", "")).startswith("42")  # it names only tables and columns
        quoted = (
            bad_sql or isinstance(error, _SAFE_TO_QUOTE) or logging.getLogger().isEnabledFor(logging.DEBUG)
        )
        frames = "".join(traceback.format_tb(error.__traceback__))
        parts.append(f"{frames}{type(error).__name__}{f': {error}' if quoted else ''}")
        error = error.__cause__
    return "\nCaused by:\n".join(parts)


def _as_json(_logger: Any, _level: str, line: EventDict) -> str:
    # A library that complains about a request may quote its address.
    line["event"] = _OUR_SECRETS.sub("(secret)", str(line["event"]))
    for name, value in line.items():
        if isinstance(value, str) and not value.isascii():
            line[name] = value.encode(errors="replace").decode()  # orjson refuses half a character
    return orjson.dumps(line, default=str, option=orjson.OPT_SERIALIZE_NUMPY).decode()
