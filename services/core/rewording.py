"""Translating, when it is shown, a message that a worker stored in English.

Delivery errors and roster problems are stored as English text, since the API and the commands give them so.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property

from babel.messages import Message

from services.core.language import current_locale, current_translations, read_catalogue

_VALUE = re.compile(r"%\((\w+)\)[sr]")
_LEAST_FIXED_TEXT = 12  # characters; a message with less, such as "%(a)s: %(b)s", would match by chance


@dataclass(frozen=True)
class _Form:
    """A message, or one form of a message with a plural."""

    message: Message
    english: str

    @cached_property
    def fixed_texts(self) -> list[str]:
        return [part.replace("%%", "%") for part in _VALUE.split(self.english)[::2]]

    @cached_property
    def fixed_length(self) -> int:
        return sum(map(len, self.fixed_texts))

    def search(self, text: str) -> re.Match[str] | None:
        fixed = self.fixed_texts
        if not all(part in text for part in fixed):
            return None
        pattern = re.escape(fixed[0])
        for name, after in zip(_VALUE.findall(self.english), fixed[1:], strict=True):
            value = f"(?P={name})" if f"(?P<{name}>" in pattern else f"(?P<{name}>.+?)"
            pattern += value + re.escape(after)
        # A message neither starts nor ends inside a word or an address.
        return re.search(rf"(?<!\S){pattern}" + (r"(?!\S)" if fixed[-1] else r"\Z"), text, re.DOTALL)

    def translate(self, values: dict[str, str]) -> str:
        translations = current_translations()
        if isinstance(self.message.id, str):
            return translations.gettext(self.english) % values
        singular, plural = self.message.id
        count = int(re.sub("[^0-9]", "", values.get("count", "")) or (1 if self.english == singular else 2))
        return translations.ngettext(singular, plural, count) % {"count": count, **values}


def reword(english: str | None) -> str:
    """Translate each of our messages in a stored text. The rest, such as an LMS's own words, stays."""
    text = english or ""
    for form in _forms(current_locale().language):
        may_be_part = form.fixed_length >= _LEAST_FIXED_TEXT
        if (may_be_part or form.english == text) and (found := form.search(text)):
            values = {name: reword(value) for name, value in found.groupdict().items()}
            return reword(text[: found.start()]) + form.translate(values) + reword(text[found.end() :])
    return text


@cache
def _forms(language: str) -> list[_Form]:
    """List a language's messages, from those with the most fixed text, which are the surest matches."""
    forms = [
        _Form(message, english)
        for message in read_catalogue(language)
        for english in ([message.id] if isinstance(message.id, str) else message.id)
        if english
    ]
    return sorted(forms, key=lambda form: -form.fixed_length)
