"""Translating text for teachers and students, and writing numbers, dates and lists as their language does.

Messages take named values, as in `_("Go over %(concept)s.", concept=name)`, so a percent sign is `%%`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache
from pathlib import Path

from babel import Locale, dates, lists, numbers
from babel.support import NullTranslations, Translations

SOURCE_LANGUAGE = "en_GB"  # the one that the messages are written in
CATALOGUES = Path(__file__).with_name("locales")

_language = ContextVar("language", default=SOURCE_LANGUAGE)


@contextmanager
def in_language(code: str) -> Iterator[None]:
    """Word everything inside this block in the given language."""
    previous = _language.set(code)
    try:
        yield
    finally:
        _language.reset(previous)


def current_locale() -> Locale:
    return _locale(_language.get())


def current_translations() -> NullTranslations:
    """The catalogue of the present language. Without one, messages stay as they are written."""
    return _translations(_language.get())


def _(message: str, /, **values: object) -> str:
    return current_translations().gettext(message) % values


def ngettext(singular: str, plural: str, count: float, /, **values: object) -> str:
    """Translate a message that depends on `count`, which it can show as `%(count)s`."""
    shown = round(count, 1)
    form = shown if shown == int(shown) else 2  # gettext takes whole numbers, and a fraction is a plural
    message = current_translations().ngettext(singular, plural, int(form))
    return message % {"count": format_number(count), **values}


def N_(message: str) -> str:
    """Mark a constant for translation. Pass it to `_` when it is shown."""
    return message


def format_number(value: float) -> str:
    """As in "2.5" and "1,200": one decimal under ten, and none from there on."""
    return numbers.format_decimal(round(value, 1 if abs(value) < 10 else 0), locale=current_locale())


def format_tenths(value: float) -> str:
    """As in "12.5": up to one decimal, however large the number."""
    return numbers.format_decimal(round(value, 1), locale=current_locale())


def format_signed(value: float) -> str:
    """As in "+2.5" and "-0.3"."""
    return numbers.format_decimal(value, "+0.0;-0.0", locale=current_locale())


def format_percent(share: float) -> str:
    return numbers.format_percent(round(100 * share) / 100, locale=current_locale())


def format_day(day: date) -> str:
    return dates.format_date(day, "medium", current_locale())


def format_list(items: Sequence[str]) -> str:
    """As in "a, b and c". Items that hold a list themselves are kept apart by semicolons."""
    patterns = current_locale().list_patterns["standard"]
    separators = [patterns[part].format("", "") for part in ("middle", "end")]
    if any(separator in item for separator in separators for item in items):
        return "; ".join(items)
    return lists.format_list(items, locale=current_locale())


def list_separator() -> str:
    """Return what stands between the items of a list that has no "and", as the comma in "a, b, c"."""
    return current_locale().list_patterns["standard"]["middle"].format("", "")


@cache
def _locale(code: str) -> Locale:
    return Locale.parse(code)


@cache
def _translations(code: str) -> NullTranslations:
    return Translations.load(CATALOGUES, [code])
