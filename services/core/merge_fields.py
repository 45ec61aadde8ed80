"""Merge fields: the parts of a draft, such as {first name}, that differ for each student."""

import re
from collections.abc import Mapping
from enum import Enum
from functools import cache

from services.core.errors import InputError
from services.core.language import N_, _, format_list, in_language, list_languages


class MergeField(Enum):
    FIRST_NAME = N_("first name")
    NAME = N_("name")
    PLAN = N_("plan")
    CONCEPT = N_("concept")
    COURSE = N_("course")

    @property
    def written(self) -> str:
        """The field as a teacher types it, in the present language."""
        return f"{{{_(self.value)}}}"

    def written_in(self, language: str) -> str:
        with in_language(language):
            return self.written


# Words in braces. Sets such as {x} and {1, 2} are ordinary text, and so is anything after a backslash.
_FIELD = re.compile(r"\\\{|\{\{? *(?P<name>[^\W\d][\w -]{2,40}?) *\}\}?")
_GREETING = re.compile(r"\A(?:\w+,? ){0,2}\0(?:[,:!.]|(?=\n)|\Z)")
_NO_NAME = "\0"  # no text holds one, as it cannot be stored
_TITLES = frozenset({"dr", "dra", "frau", "herr", "miss", "mr", "mrs", "ms", "mx", "prof", "sr", "sra"})


def find_fields(text: str) -> set[MergeField]:
    """Find the fields that a text uses, and refuse one that is mistyped."""
    used = {_field_named(found["name"]) for found in _FIELD.finditer(text) if found["name"]}
    # Whole fields are taken out, and so is each pair of braces that is ordinary text.
    rest = re.sub(r"\\?\{[^{}\n]*\}+|\\\{", "", text)
    for opened, closed in re.findall(r"\{ *(\w+(?: \w+)?)|((?:\w+ )?\w+) *\}", rest):
        words = (opened or closed).split()
        if any(_fold(name) in _fields_by_name() for name in (opened, closed, *words)):
            raise InputError(_("“%(field)s” lacks one of its braces.", field=opened or closed))
    return used


def fill_fields(text: str, values: Mapping[MergeField, str | None]) -> str:
    """Put a student's values in place of the fields. Without a name, a greeting becomes a plain "Hello,"."""

    def fill(found: re.Match[str]) -> str:
        return (values[_field_named(found["name"])] or _NO_NAME) if found["name"] else "{"

    greeted = _GREETING.sub(_("Hello,"), _FIELD.sub(fill, text))
    return re.sub(rf"(?m)^{_NO_NAME}[,:]? *|,? ?{_NO_NAME}", "", greeted)


def escape_fields(text: str) -> str:
    """Keep braces in a name or a link from being read as a field."""
    return text.replace("{", "\\{")


def first_name_of(name: str | None) -> str | None:
    """Take "Ada" from "Ada Lovelace" or "Lovelace, Ada". An id or an address is nothing to greet with."""
    if not name or re.search(r"[@\d]", name):
        return None
    family, _comma, given = name.partition(",")
    is_suffix = given.strip(" .").casefold() in ("", "jr", "sr", "ii", "iii")
    words = [word for word in (family if is_suffix else given).split() if not _is_title(word)]
    return words[0] if words else None


def _is_title(word: str) -> bool:
    return word.rstrip(".").casefold() in _TITLES


@cache
def _fields_by_name() -> dict[str, MergeField]:
    """Name the fields in every language, so that a saved template outlives a change of language."""
    fields: dict[str, MergeField] = {}
    for language in list_languages():
        with in_language(language):
            fields |= {_fold(_(field.value)): field for field in MergeField}
    return fields


def _fold(name: str) -> str:
    return re.sub("[_ -]", "", name).casefold()


def _field_named(name: str) -> MergeField:
    if field := _fields_by_name().get(_fold(name)):
        return field
    raise InputError(
        _(
            "There is no field {%(field)s}. The fields are %(fields)s. "
            "To keep braces as text, put a backslash before the first.",
            field=name,
            fields=format_list([field.written for field in MergeField]),
        )
    )
