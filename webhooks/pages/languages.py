"""The language of one request's page. The API never sets one, and so stays in English."""

from contextlib import ExitStack

from flask import Flask, g, request

from services.core.language import in_language, match_language


def register(app: Flask) -> None:
    @app.teardown_request
    def end_language(_error: BaseException | None) -> None:
        g.pop("languages", ExitStack()).close()


def answer_in(code: str | None) -> None:
    """Word the rest of this request in a language, if one is given."""
    if code:
        g.setdefault("languages", ExitStack()).enter_context(in_language(code))


def answer_in_browsers_language() -> None:
    """Go by the browser until we know who is asking, so that they can read a refusal."""
    answer_in(next(filter(None, map(match_language, request.accept_languages.values())), None))
