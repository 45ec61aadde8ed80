"""A question's wording as plain text that gives no answer away."""

import re
from html.parser import HTMLParser
from typing import Any

from services.events.values import CONTROL

MAX_TEXT_LENGTH = 4000  # of a question, which may set a long scene before it asks anything
MAX_LINE_LENGTH = 1000
MAX_MARKUP_LENGTH = 100_000
GAP = "___"
# Moodle's embedded answers, such as {1:SHORTANSWER:=half}. A text that was cut short may not close one.
_CLOZE = re.compile(
    r"\{\d*:(?:SHORTANSWER|NUMERICAL|MULTICHOICE|MULTIRESPONSE|REGEXP|SA|MW|NM|MC|MR|RX)\w*:"
    r"(?:\\.|[^}])*\}?",
    re.DOTALL,
)
_NUMBERED_GAP = re.compile(r"\[\[\d+\]\]|\{#\d+\}")  # the number can be that of the right choice
_MARKUP = re.compile(r"</\w+>|<(?:p|br|img)\b[^<>]*>", re.IGNORECASE)
_INVISIBLE_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_UNSHOWN_TAGS = frozenset({"details", "script", "select", "solution", "style", "template"})
_INLINE_TAGS = frozenset({"a", "b", "code", "em", "font", "i", "span", "strong", "sub", "sup", "u"})
_EMPTY_TAGS = frozenset({"br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"})


def one_line(text: str, longest: int = MAX_LINE_LENGTH) -> str | None:
    """Put text on one line of bounded length."""
    line = " ".join(CONTROL.sub(" ", text[:MAX_MARKUP_LENGTH]).split())
    return (line if len(line) <= longest else line[: longest - 1] + "…") or None


def without_answers(text: str) -> str:
    return _NUMBERED_GAP.sub(GAP, _CLOZE.sub(GAP, text))


def question_text(plain: str) -> str | None:
    return one_line(without_answers(plain[:MAX_MARKUP_LENGTH]), MAX_TEXT_LENGTH)


def sent_text(value: Any) -> str | None:
    """Read a question's text from a string or a language map, which senders fill with HTML or plain text."""
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    if not isinstance(value, str):
        return None
    return question_text(shown_text(value) if _MARKUP.search(value) else value)


def shown_text(markup: str) -> str:
    """Return the text that a browser shows at first of this HTML."""
    parser = _ShownText()
    # A picture can be megabytes of the markup. The parser raises on a marked section that it does not know.
    parser.feed(re.sub(r"data:[\w/+;,=.-]{200,}|(?<=<)!(?=\[)", "", markup)[:MAX_MARKUP_LENGTH])
    parser.close()
    return "".join(parser.parts)


class _ShownText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hiding: list[str] = []  # the open element that hides its contents, and those like it inside

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        hidden = "hidden" in attributes or _INVISIBLE_STYLE.search(attributes.get("style") or "")
        if self._hiding:
            self._hiding += [tag] if tag == self._hiding[0] else []
        elif (hidden or tag in _UNSHOWN_TAGS) and tag not in _EMPTY_TAGS:
            self._hiding.append(tag)
        else:
            self.parts.append({"sup": "^", "sub": "_"}.get(tag, "" if tag in _INLINE_TAGS else " "))

    def handle_endtag(self, tag: str) -> None:
        if tag in self._hiding:
            self._hiding.pop()
        self.handle_data("" if tag in _INLINE_TAGS else " ")

    def handle_data(self, data: str) -> None:
        if not self._hiding:
            self.parts.append(data)
