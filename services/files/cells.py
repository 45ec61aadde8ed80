"""Turns a cell's text into a value. Each parser raises CellError for text that it cannot read."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser as dates
from dateutil.tz import tzoffset

from services.core.language import N_, _, ngettext
from services.core.readings import MAX_AHEAD, MAX_ATTEMPT_LIMIT, YEARS
from services.events.values import CONTROL, MAX_ID_LENGTH, MAX_NAME_LENGTH, UNSTORABLE, person_id, web_address
from services.files.choices import DateOrder

T = TypeVar("T")


class CellError(ValueError):
    """A fault in a cell. The table fills in its message's `%(cell)s`, with the text as it was typed."""

    def __init__(self, message: str, /, **values: object) -> None:
        super().__init__(message)
        self.message, self.values = message, values

    def describe(self, cell: str) -> str:
        return _(self.message, cell=cell, **self.values)


class DateOrderUnknownError(CellError):
    """A date such as 01/02/2025, in a file that does not show whether the day comes first."""


class Times(NamedTuple):
    """How to read times that leave something unsaid."""

    zone: str = "UTC"
    order: DateOrder | None = None


UTC_TIMES = Times()
MAX_TIME_LENGTH = 100
ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")
GROUPING = re.compile(r"[\s'\u2019]")
DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
DOTTED_CLOCK = re.compile(r"(?<=\d[ T])\d{1,2}(\.\d\d){1,2}(?![\d.])")
ONE_MARK_AND_THREE_DIGITS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
NUMBERS = {
    ".": re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?"),
}
UNIX_TIME = re.compile(r"(9[5-9]\d{7}|\d{10})(\.\d+)?|9[5-9]\d{10}|\d{13}")  # in s or ms, from the year 2000
COMPACT_TIME = re.compile(r"((?:19|2[01])\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?")  # 202503311405
COMPACT_HOUR = re.compile(r"20\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d")  # 2025033114 is also a Unix time in 2034
SPACED_DATE = re.compile(r"^(\d\d?) (\d\d?) (\d{4}|\d\d)(?![\d:.])")
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}
CLOCK = re.compile(r"\d[:hT]\d|\d ?[ap]\.?m\b|\d \d\d?\.\d\d(?:\.\d\d)?$|^\d{9}", re.IGNORECASE)
SPREADSHEET_DAY = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # days since 1900: the years 1982 to 2091
SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
BARE_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
NOT_A_TIME = N_("%(cell)s is not a date or time such as 2025-03-31 14:05")
NO_VALUE = ("-", "n/a", "na", "nan", "null")


def tidy(text: str) -> str:
    """Normalise text, so that what looks the same is the same."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip(" \u200b\u200e\u200f\ufeff")


def narrow(text: str) -> str:
    """Write full-width digits, letters and signs as ASCII, if the text holds nothing else.

    An East Asian keyboard types them by default. Among its own characters, they are meant.
    """
    return text if text.isascii() or not (plain := text.translate(FULL_WIDTH)).isascii() else plain


def heading(text: str) -> str:
    return " ".join(narrow(tidy(UNSTORABLE.sub("?", text))).lower().split())


def or_blank(parse: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda text: None if text.lower() in NO_VALUE else parse(text)


def identifier(text: str) -> str:
    text = narrow(text)
    if len(text) > MAX_ID_LENGTH:
        limit = ngettext("%(count)s character", "%(count)s characters", MAX_ID_LENGTH)
        raise CellError(N_("%(cell)s is longer than %(limit)s"), limit=limit)
    if CONTROL.search(text):
        raise CellError(N_("%(cell)s holds a line break, a tab or a control character"))
    if ROUNDED_ID.fullmatch(text):
        raise CellError(N_("%(cell)s is an id that a spreadsheet has rounded; format the column as text"))
    return text


def numeric_id(text: str) -> str:
    if not re.fullmatch("[0-9]{1,20}", text := identifier(text)):
        raise CellError(N_("%(cell)s is not an id such as 4101"))
    return text


def person(text: str) -> str:
    return person_id(identifier(text))


def name(text: str) -> str:
    return " ".join(text.split())[:MAX_NAME_LENGTH]


def url(text: str) -> str:
    if not text.lower().startswith(("http://", "https://")):
        raise CellError(N_("%(cell)s does not start with http:// or https://"))
    return text


def whole_url(text: str) -> str:
    if not web_address(url(text)):
        raise CellError(N_("%(cell)s is not a web address"))
    return text


def choice(meanings: Mapping[T, str]) -> Callable[[str], T]:
    """Make a parser from each value's spellings, separated by commas, with the usual one first."""
    values = {word: value for value, words in meanings.items() for word in words.split(", ")}
    usual = ", ".join(words.split(", ")[0] for words in meanings.values())

    def parse(text: str) -> T:
        if (word := narrow(text).lower()) not in values:
            raise CellError(N_("%(cell)s is not one of: %(choices)s"), choices=usual)
        return values[word]

    return parse


_truth = choice({True: "1, true, t, yes, y, correct, right", False: "0, false, f, no, n, incorrect, wrong"})


def boolean(text: str) -> bool:
    return _truth(re.sub(r"[.,]0+$", "", text))


_visibility = choice(
    {
        True: "yes, 1, true, t, y, visible, shown, show, published",
        False: "no, 0, false, f, n, hidden, hide, unpublished",
    }
)


def visibility(text: str) -> bool:
    return _visibility(re.sub(r"[.,]0+$", "", text))


def attempt_limit(text: str) -> int | None:
    """Read how many attempts are allowed. Moodle writes no limit as 0, and Canvas as -1."""
    text = re.sub(r"[.,]0{1,2}$", "", narrow(text).lower().replace("\u2212", "-"))
    if text in ("0", "-1", "unlimited", *NO_VALUE):
        return None
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) > MAX_ATTEMPT_LIMIT:
        raise CellError(N_("%(cell)s is not a number of attempts, such as 2 or unlimited"))
    return int(text) or None


def timezone(text: str) -> str:
    zones = {zone.lower(): zone for zone in available_timezones()}
    if (zone := zones.get(text.lower().replace(" ", "_"))) is None:
        raise CellError(N_("%(cell)s is not a time zone such as Europe/London"))
    return zone


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that these numbers prove, if any: 1,234 proves nothing, but 0,5 does."""
    marks = set()
    for text in map(narrow, texts):
        fits = [mark for mark, form in NUMBERS.items() if form.fullmatch(GROUPING.sub("", text))]
        if len(fits) == 1:
            marks.add(fits[0])
        elif re.match(r"[-+]?0[.,]", text):
            marks.add("," if "," in text else ".")
    return marks.pop() if len(marks) == 1 else None


def number(text: str, mark: str | None) -> float:
    text = GROUPING.sub("", narrow(text)).replace("\u2212", "-")
    if ONE_MARK_AND_THREE_DIGITS.fullmatch(text):
        if not mark:
            raise CellError(
                N_("%(cell)s could be thousands or a decimal; drop the separator, or add a 0 to a decimal")
            )
    else:
        mark = decimal_mark([text]) or "."
    if not NUMBERS[mark].fullmatch(text) or not re.match(r"[-+]?[.,]?\d", text):
        raise CellError(N_("%(cell)s is not a number"))
    value = float(text.replace("." if mark == "," else ",", "").replace(",", "."))
    if abs(value) >= 1e9:
        raise CellError(N_("%(cell)s is too large"))
    return value


def exported_number(text: str) -> float:
    """Read a number that an LMS wrote. It groups no thousands, so a lone comma is the decimal mark."""
    return number(text, "," if "," in text and "." not in text else ".")


def count(text: str, number: Callable[[str], float]) -> int:
    text = narrow(text)
    if ONE_MARK_AND_THREE_DIGITS.fullmatch(text) and not text.endswith("000"):
        text = re.sub("[.,]", "", text)  # as a decimal it would not be whole
    if (value := number(text)) < 0 or not value.is_integer():
        raise CellError(N_("%(cell)s is not a whole number of 0 or more"))
    return int(value)


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """Return the order that these dates prove, if any. Nobody writes month.day.year with dots."""
    orders: set[DateOrder] = set()
    for text in texts:
        if found := _day_and_month(text):
            if int(found[3]) > 12:
                orders.add("mdy")
            elif int(found[1]) > 12 or found[2] == ".":
                orders.add("dmy")
    return orders.pop() if len(orders) == 1 else None


def time(text: str, order: DateOrder | None, zone: str) -> datetime:
    """Parse a date or time. Its tzinfo is a ZoneInfo only where the text names no zone of its own."""
    if len(text := narrow(text)) > MAX_TIME_LENGTH:
        raise CellError(NOT_A_TIME)
    if compact := COMPACT_TIME.fullmatch(text):
        value = _compact_time(compact)
    elif UNIX_TIME.fullmatch(text) and not COMPACT_HOUR.fullmatch(text):
        value = datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
    elif SPREADSHEET_DAY.fullmatch(text):
        value = SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    elif BARE_NUMBER.fullmatch(text):  # dateutil would make some date of it
        raise CellError(NOT_A_TIME)
    else:
        text = DOTTED_CLOCK.sub(lambda clock: clock[0].replace(".", ":"), _with_iso_date(text, order))
        try:
            value = datetime.fromisoformat(text.replace(", ", " ", 1))
        except ValueError:
            value = _spelled_time(text)
    if value.year not in YEARS:
        raise CellError(
            N_("%(cell)s is not between the years %(first)s and %(last)s"), first=YEARS[0], last=YEARS[-1]
        )
    return value if value.tzinfo else value.replace(tzinfo=ZoneInfo(zone))


def deadline(parse: Callable[[str], datetime]) -> Callable[[str], datetime]:
    """Make a parser read a date with no time as the end of that day."""

    def until_midnight(text: str) -> datetime:
        value = parse(text)
        is_bare_date = not (value.hour or value.minute or value.second or CLOCK.search(text))
        return value.replace(hour=23, minute=59, second=59) if is_bare_date else value

    return until_midnight


def happened(parse: Callable[[str], datetime]) -> Callable[[str], datetime]:
    """Make a parser refuse times far in the future, for things that were done."""
    limit = datetime.now(UTC) + MAX_AHEAD

    def checked(text: str) -> datetime:
        if (value := parse(text)) > limit:
            raise CellError(N_("%(cell)s is more than a year from now"))
        return value

    return checked


def _compact_time(found: re.Match[str]) -> datetime:
    try:
        return datetime.fromisoformat("{}-{}-{} {}:{}:{}".format(*found.groups("00")))
    except ValueError:
        raise CellError(NOT_A_TIME) from None


def _day_and_month(text: str) -> re.Match[str] | None:
    return None if text[:4].isdigit() else DAY_AND_MONTH.search(SPACED_DATE.sub(r"\1/\2/\3", narrow(text)))


def _with_iso_date(text: str, order: DateOrder | None) -> str:
    """Rewrite a numeric date as ISO. dateutil would silently swap a day and a month that don't fit."""
    found = _day_and_month(text)
    if not found:
        return text
    first, second, year = found.group(1, 3, 4)
    if not order and int(first) != int(second):
        raise DateOrderUnknownError(
            N_("%(cell)s could be day first or month first; pass --date-order dmy or --date-order mdy")
        )
    day, month = (first, second) if order == "dmy" else (second, first)
    if int(month) > 12:
        raise CellError(N_("%(cell)s is not a date in %(order)s order"), order=order)
    return found.string.replace(found[0], f"{year if len(year) == 4 else '20' + year}-{month:0>2}-{day:0>2}")


def _spelled_time(text: str) -> datetime:
    def zone(abbreviation: str | None, offset: int | None) -> tzinfo | None:
        if abbreviation and offset is None:
            raise LookupError
        return None if offset is None else tzoffset(None, offset)

    text = re.sub(r"(?:GMT|UTC)(?=[-+])", "", text)  # dateutil reads GMT+2 as two hours behind
    try:
        first = second = dates.parse(text, default=datetime(2000, 7, 28), tzinfos=zone)  # noqa: DTZ001
        # Two different defaults agree only when the text gives the day, the month and the year.
        if first.year == 2000 or first.month == 7 or first.day == 28:
            second = dates.parse(text, default=datetime(2004, 3, 3), tzinfos=zone)  # noqa: DTZ001
        first.utcoffset()
    except LookupError:
        raise CellError(
            N_("%(cell)s names its zone by an abbreviation; write an offset such as +01:00")
        ) from None
    except (ValueError, ArithmeticError):
        raise CellError(NOT_A_TIME) from None
    if first != second:
        raise CellError(N_("%(cell)s lacks a day, a month or a year"))
    return first
