"""Cutting a question's text into sentences and words, in any script."""

import regex
from icu4py.breakers import SentenceBreaker, WordBreaker

_SHORTEST_ASK, _LONGEST_ASK = 60, 200
_MARKUP = regex.compile(r"\$\$|\\[()\[\]]|\\(?:left|right)\b|\\n(?![a-z])|(?:##|@@|https?://)[!-~]+")
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
_VARIABLE = regex.compile(r"(?<![\p{Latin}\p{M}])[a-z](?![\p{Latin}\p{M}])")


def without_markup(text: str) -> str:
    """Drop formulas' delimiters, addresses and the names of pictures."""
    return " ".join(_MARKUP.sub(" ", text).split())


def skeleton(text: str) -> str:
    """Make all numbers alike and all variables alike, so that exercises of one pattern have one text."""
    return _VARIABLE.sub("x", _NUMBER.sub("0", without_markup(text).lower()))


def split_words(text: str) -> list[str]:
    """Split a text into words, signs and spaces. ICU has dictionaries for scripts that have no spaces."""
    return list(WordBreaker(text, ""))


def tokens(text: str) -> list[str]:
    return [word for word in split_words(text) if not word.isspace()]


def split_sentences(text: str) -> list[str]:
    return list(SentenceBreaker(text, ""))


def closing_words(text: str) -> str:
    """Take the last sentence or two, where a question that sets a scene says what it asks."""
    sentences, ask = split_sentences(text), ""
    while sentences and len(ask) < _SHORTEST_ASK:
        ask = sentences.pop() + ask
    return ask[-_LONGEST_ASK:]
