"""Translating text for teachers and students, and writing numbers, dates and lists as their language does.

Messages take named values, as in `_("Go over %(concept)s.", concept=name)`, so a percent sign is `%%`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache
from io import BytesIO
from pathlib import Path

from babel import Locale, dates, lists, localedata, numbers
from babel.messages import Catalog, mofile, pofile
from babel.support import Translations

ENGLISH = "en"  # the messages are written in it, so it has no catalogue
CATALOGUES = Path(__file__).with_name("locales")  # a file for each other language, such as es.po

_language = ContextVar("language", default=ENGLISH)


@cache
def list_languages() -> tuple[str, ...]:
    return ENGLISH, *sorted(path.stem for path in CATALOGUES.glob("*.po"))


def match_language(code: str | None) -> str | None:
    """Read an LMS's or a browser's code, or return None if we do not have its language.

    A region stays if Babel knows its formats: "es_mx" is "es-MX", and Moodle's "de_du" is "de".
    """
    language, *rest = re.split("[-_]", (code or "").lower().partition("-x-")[0])
    if language not in list_languages():
        return None
    regions = (part.upper() for part in rest if re.fullmatch("[a-z]{2}|[0-9]{3}", part))
    return next((f"{language}-{it}" for it in regions if localedata.exists(f"{language}_{it}")), language)


def choose_language(*codes: str | None) -> str:
    """Return the first of these languages that we have, or else English."""
    return next(filter(None, map(match_language, codes)), ENGLISH)


def name_language(code: str) -> str:
    """Name a language in itself, as in "Deutsch" and "Español (México)"."""
    name = Locale.parse(code, sep="-").get_display_name() or code
    return name[0].upper() + name[1:]


@contextmanager
def in_language(code: str) -> Iterator[None]:
    """Word everything inside this block in the given language."""
    previous = _language.set(code)
    try:
        yield
    finally:
        _language.reset(previous)


def is_translated() -> bool:
    return current_locale().language != ENGLISH


def current_locale() -> Locale:
    return _locale(_language.get())


def current_translations() -> Translations:
    """The catalogue of the present language. Without one, messages stay as they are written."""
    return _translations(current_locale().language)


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


def read_catalogue(language: str) -> Catalog:
    if not (path := CATALOGUES / f"{language}.po").exists():
        return Catalog(ENGLISH)
    with path.open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


@cache
def _locale(code: str) -> Locale:
    return Locale.parse("en-GB" if code == ENGLISH else code, sep="-")


@cache
def _translations(language: str) -> Translations:
    """Compile a catalogue when it is first needed, so that there is no build step."""
    compiled = BytesIO()
    mofile.write_mo(compiled, read_catalogue(language))
    compiled.seek(0)
    return Translations(compiled)
