"""The phrases in a question that could name a concept."""

from collections.abc import Iterator
from string import ascii_uppercase
from typing import NamedTuple

import regex

from services.concepts.lexicon import Lexicon
from services.concepts.texts import split_words

_MOST_WORDS, _MOST_LETTERS = 4, 40
_FORMULA = regex.compile(
    r"\$\$.*?\$\$|\\\(.*?\\\)|\\\[.*?\\\]|\\n|\\[a-zA-Z]+|<[^<>]*>"
    r"|(?:##|@@|https?://)[!-~]+|(?<![!-~])[!-~]*[=@_][!-~]*|(?<![a-zA-Z])[a-zA-Z]+\([!-~]*\)"
)
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*(?:['’]\p{L}+)?|\d\p{Lu}{2,}")  # noqa: RUF001
_ELIDED = regex.compile(r"^(?:[cdjlmnst]|qu|dell|all|nell|un)['’](?=\p{L}{2})", regex.IGNORECASE)  # noqa: RUF001
_JOINERS = frozenset(" -")
_SCRIPTS_WITH_SHORT_WORDS = regex.compile(r"[\p{Han}\p{Hangul}\p{Katakana}\p{Devanagari}]")
_ENDING = regex.compile(r"\p{Hiragana}$")  # in Japanese, a particle or an inflection
_KOREAN_PARTICLE = regex.compile(r"(?<=\p{Hangul}{2})(?:에서|으로|[은는을를의에와과])$")
# Only these stop words can stand inside a name, as in "coefficient of friction".
_LINKING_WORDS = frozenset(
    "of and de del des du da do dos das di della der und van la y et e 的 の ของ".split()  # noqa: SIM905
)


class Phrase(NamedTuple):
    wording: str  # as the question has it
    words: tuple[str, ...]  # in lower case, without the linking words
    opens_sentence: bool


def find_phrases(sentence: str, lexicon: Lexicon) -> Iterator[Phrase]:
    """Find each run of a few words that has no formula, number or stop word, but for linking words inside."""
    pieces = split_words(_FORMULA.sub(" ; ", sentence).strip())
    bare = [_trim(piece) for piece in pieces]
    names_something = [_names_something(word, lexicon) for word in bare]
    for start in (place for place, is_name in enumerate(names_something) if is_name):
        words: list[str] = []
        length = 0
        for end in range(start, len(pieces)):
            if pieces[end] in _JOINERS:
                continue
            length += 1
            if length > _MOST_WORDS or not (names_something[end] or pieces[end].lower() in _LINKING_WORDS):
                break
            if pieces[end].lower() == "la" and pieces[end - 2].lower() != "de":  # as in "réalise la synthèse"
                break
            if names_something[end]:
                words.append(bare[end].lower())
                wording = _trim("".join(pieces[start : end + 1]))
                if 1 < len(wording) <= _MOST_LETTERS and not _is_half_a_word(pieces, start, end):
                    yield Phrase(wording, tuple(words), start == 0)


def _trim(wording: str) -> str:
    """Drop an article that is joined to the first word, and a particle that is joined to the last."""
    return _KOREAN_PARTICLE.sub("", _ELIDED.sub("", wording))


def _names_something(word: str, lexicon: Lexicon) -> bool:
    long_enough = (
        len(word) > 2 or _SCRIPTS_WITH_SHORT_WORDS.match(word) or (len(word) == 2 and not word.isascii())
    )
    return bool(
        long_enough
        and _WORD.fullmatch(word)
        and word not in ascii_uppercase  # such as the triangle ABC
        and not _ENDING.search(word)
        and word.lower().replace("’", "'") not in lexicon.stop_words  # noqa: RUF001
    )


def _is_half_a_word(pieces: list[str], start: int, end: int) -> bool:
    return pieces[start - 1 : start] == ["-"] or pieces[end + 1 : end + 2] == ["-"]
