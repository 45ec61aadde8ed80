"""Matching questions to topics that have a name and perhaps a description: listed concepts, or pages."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer

from services.concepts.encoder import Embed
from services.concepts.lexicon import Lexicon, lexicon_for
from services.concepts.similarity import standardise
from services.concepts.texts import closing_words, tokens, without_markup
from services.concepts.units import renumber
from services.core.course_texts import Topic

_WORDING_WEIGHT = 0.15  # of each of three measures, beside 1 for the meaning
_POPULARITY = 0.3  # the share of a topic's mean score that is taken off, lest a vague one win everywhere
_SHARPNESS = 2
_NEAR = 3  # places
_RELATED = 0.5  # the share of a quiz's leaning to a topic that passes to topics like it
_LEAST_LEANING = 0.01
_SYMBOL = regex.compile(r"[\u2200-\u22ff]")
_INITIALS = regex.compile(r"\b(\p{Lu}{2,5})s?\b")


class Matches(NamedTuple):
    """Each has a row for each text and a column for each topic."""

    scores: np.ndarray  # they only rank the topics
    evidence: np.ndarray  # from 0 to 1: how far the text has the topic's own words


def match_topics(
    texts: Sequence[str], quizzes: Sequence[str], topics: Sequence[Topic], embed: Embed | None
) -> Matches:
    """Score each text for each topic. A text that says little follows its quiz and its neighbours in it."""
    names, described = [topic.name for topic in topics], [topic.text for topic in topics]
    whole = _spell_out([without_markup(text) for text in texts], names)
    lexicon = lexicon_for([*whole, *described])
    terms = TfidfVectorizer(analyzer=lambda text: _parts_of_words(text, lexicon), sublinear_tf=True)
    terms.fit([*whole, *described])
    by_name, in_full = terms.transform(names), terms.transform(described)
    meanings = embed(described) if embed else None
    scores, evidence = np.zeros((len(texts), len(topics))), np.zeros((len(texts), len(topics)))
    for reading in (whole, [closing_words(text) for text in whole]):
        rows = terms.transform(reading)
        shared, name_found = (rows @ in_full.T).toarray(), ((rows > 0) @ by_name.power(2).T).toarray() ** 2
        meant = embed(reading) @ meanings.T if embed and meanings is not None else None
        scores += _WORDING_WEIGHT * sum(map(standardise, (shared, name_found, (rows @ by_name.T).toarray())))
        scores += _WORDING_WEIGHT * standardise(shared) if meant is None else standardise(meant)
        evidence = np.maximum(evidence, np.maximum(name_found, 2 * shared).clip(max=1))
    scores = standardise(scores - _POPULARITY * scores.mean(axis=0))
    alike = (in_full @ in_full.T).toarray() if meanings is None else meanings @ meanings.T
    return Matches(scores + np.log(_leanings(scores, renumber(quizzes), alike) + _LEAST_LEANING), evidence)


def _parts_of_words(text: str, lexicon: Lexicon) -> list[str]:
    words = [f" {word} " for word in tokens(text.lower()) if lexicon.is_content(word)]
    parts = [
        word[at : at + size] for word in words for size in (3, 4, 5) for at in range(len(word) - size + 1)
    ]
    return parts or [text]


def _spell_out(texts: Sequence[str], names: Sequence[str]) -> list[str]:
    """Write out mathematical signs, and the initials of a topic's name, such as FD."""
    with_initials = defaultdict(list)
    for name in names:
        with_initials["".join(regex.findall(r"\b\p{L}", name.partition("(")[0])).upper()].append(name)
    short_for = {initials: found[0] for initials, found in with_initials.items() if len(found) == 1}
    spelt = (_INITIALS.sub(lambda found: short_for.get(found[1], found[0]), text) for text in texts)
    return [_SYMBOL.sub(lambda sign: f" {unicodedata.name(sign[0]).lower()} ", text) for text in spelt]


def _leanings(scores: np.ndarray, quizzes: np.ndarray, topics_alike: np.ndarray) -> np.ndarray:
    """Work out how likely each topic is at each place in the course, from the questions around it."""
    chances, leanings = softmax(_SHARPNESS * scores, axis=1), np.zeros_like(scores)
    for quiz in np.unique(quizzes):
        own = np.flatnonzero(quizzes == quiz)
        places = np.arange(len(own))
        near = np.exp(-abs(places[:, None] - places) / _NEAR)
        leanings[own] = (
            chances[own].mean(axis=0) + near @ chances[own] / near.sum(axis=1, keepdims=True)
        ) / 2
    return (1 - _RELATED) * leanings + _RELATED * leanings @ softmax(standardise(topics_alike), axis=1)
