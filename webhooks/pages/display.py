"""What every template can use: gettext, and filters that write values as the reader's language does."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from flask import Flask, g, request
from jinja2 import Environment, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from services.core import language
from services.core.language import _
from services.core.rewording import reword
from webhooks.pages.refusals import form_state


def register(app: Flask) -> None:
    _install_gettext(app.jinja_env)
    app.jinja_env.filters.update(
        number=language.format_number,
        tenths=language.format_tenths,
        signed=language.format_signed,
        percent=language.format_percent,
        day=format_course_day,
        span=format_span,
        series=join_series,
        reworded=reword,
        language_name=language.name_language,
        sentence=start_with_capital,
    )
    app.add_template_global(language_tag)
    app.add_template_global(language.is_translated)
    app.add_template_global(this_page)
    app.add_template_global(form_state)
    app.context_processor(lambda: {"course": g.get("course")})


def _install_gettext(templates: Environment) -> None:
    """Give templates `_`, `ngettext` and `{% trans %}`. A message is HTML, and its values are escaped."""
    templates.add_extension("jinja2.ext.i18n")
    templates.policies["ext.i18n.trimmed"] = True  # as in babel.cfg
    templates.install_gettext_callables(  # type: ignore[attr-defined]
        lambda message: language.current_translations().gettext(message),
        lambda singular, plural, count: language.current_translations().ngettext(singular, plural, count),
        newstyle=True,
    )
    jinja_ngettext: Any = templates.globals["ngettext"]

    @pass_context
    def ngettext(context: Context, singular: str, plural: str, number: int, /, **values: object) -> Markup:
        """Write the number as `%(count)s`, as `language.ngettext` does."""
        values["count"] = language.format_number(number)
        return jinja_ngettext(context, singular, plural, number, **values)

    templates.globals["ngettext"] = ngettext


def language_tag() -> str:
    """Name the present language as HTML does, such as "en-GB"."""
    return str(language.current_locale()).replace("_", "-")


def this_page(**changes: Any) -> str:
    """Return the present address with changes to its query, and without its notice."""
    kept = {name: value for name, value in request.args.items() if name not in ("done", "notice", "sent")}
    return f"{request.script_root}{request.path}?{urlencode(kept | changes)}"


def page_number() -> int:
    return request.args.get("page", 1, type=int)


def format_course_day(moment: date) -> str:
    """Write a date, or the day on which a time falls in the course's time zone."""
    if isinstance(moment, datetime):
        moment = moment.astimezone(ZoneInfo(g.course.timezone)).date()
    return language.format_day(moment)


def format_span(interval: Sequence[float]) -> str:
    low, high = map(language.format_percent, interval)
    return _("%(low)s to %(high)s", low=low, high=high)


def join_series(items: Iterable[str]) -> Markup:
    """Join items as in "a, b, c". Links stay links, and text is escaped."""
    return escape(language.list_separator()).join(items)


def start_with_capital(text: str) -> str:
    return text[:1].upper() + text[1:]
