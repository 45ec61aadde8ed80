"""Ranking the phrases of each group of questions by how well they would name it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from services.concepts.encoder import Embed
from services.concepts.lexicon import Lexicon
from services.concepts.phrases import find_phrases
from services.concepts.similarity import standardise
from services.concepts.texts import split_sentences, without_markup

Words = tuple[str, ...]

_SHORTLIST = 20
_BY_LENGTH = {1: 1.0, 2: 1.7, 3: 1.7, 4: 1.4}
_IN_THE_SCENE = 0.4  # the most that a phrase counts for outside the sentences that ask
_FRAGMENT = 0.3  # what a word counts for if it nearly always stands in a longer phrase
_LONG_FRAGMENT = 0.75  # the same for a phrase of several words, which is often the term itself
_PROPER_NAME = 0.3
_AS_A_TERM, _ON_THE_SUBJECT = 0.65, 0.25  # how far the model's opinions move a score
# These show a model the difference, which a multilingual one carries into other languages.
_TAUGHT_THINGS = """photosynthesis, supply and demand, covalent bonding, eigenvalues, subjunctive mood,
    recursion, cell division, marginal cost, partial derivatives, electromagnetic induction, natural
    selection, entropy, separation of powers, binary search, chemical equilibrium, conditional probability,
    vector spaces, operant conditioning, plate tectonics, contract law, differential equations, depreciation,
    wave interference, congruent triangles, sampling theory, hash function, conservation laws,
    factorisation"""
_OTHER_THINGS = """pizza slices, Maria bought, red marbles, students attend, football team, local shop, last
    week, car travels, people surveyed, company sells, birthday party, bag of apples, teacher asks, friends,
    hours, dollars, city, result, value, thing, larger, number of visitors, total, workers earn, tickets, dog,
    happens, picture below, small town, mother, coffee cups, kilometres, patients, game, obtained, consists"""


class RankedPhrase(NamedTuple):
    wording: str
    score: float
    share: float  # of the group's questions that have it


@dataclass
class _Usage:
    """How the course uses one phrase."""

    inside: Counter[str] = field(default_factory=Counter)  # its wordings where it opens no sentence
    opening: Counter[str] = field(default_factory=Counter)
    groups: set[int] = field(default_factory=set)
    as_part: int = 0  # the uses of the commonest phrase that is one word longer

    @property
    def uses(self) -> int:
        return self.inside.total() + self.opening.total()

    @property
    def wording(self) -> str:
        """Its usual wording, in lower case if it ever is."""
        wordings = self.inside or self.opening
        return max(wordings, key=lambda each: (each.islower(), wordings[each]))


def rank_phrases(
    groups: Sequence[Sequence[str]], lexicon: Lexicon, embed: Embed | None
) -> list[list[RankedPhrase]]:
    """List each group's best phrases, best first: those that its texts share and other groups lack."""
    usages: dict[Words, _Usage] = defaultdict(_Usage)
    weights = [
        [_read(text, number, lexicon, usages) for text in texts] for number, texts in enumerate(groups)
    ]
    for words, usage in usages.items():
        parts = set() if lexicon.trails_off(words[-1]) else {words[1:], words[:-1]}
        for part in parts & usages.keys():
            usages[part].as_part = max(usages[part].as_part, usage.uses)
    shortlists = [_shortlist(own, usages, len(groups), lexicon) for own in weights]
    return _weigh_meanings(groups, shortlists, embed) if embed and any(shortlists) else shortlists


def _read(text: str, group: int, lexicon: Lexicon, usages: dict[Words, _Usage]) -> dict[Words, float]:
    """Note a question's phrases in `usages`, and weigh each by where it stands."""
    sentences, weights = split_sentences(lexicon.without_asides(text)), dict[Words, float]()
    asking = [each for each in sentences if each.rstrip().endswith(("?", "\uff1f", "\u061f"))]
    for place, sentence in enumerate(sentences):
        asks = len(sentences) <= 2 or sentence in asking or (not asking and place >= len(sentences) - 2)
        for wording, words, opens_sentence in find_phrases(sentence, lexicon):
            (usages[words].opening if opens_sentence else usages[words].inside)[wording] += 1
            usages[words].groups.add(group)
            weights[words] = max(
                weights.get(words, 0), 1 if asks else min(_IN_THE_SCENE, 1.5 / len(sentences))
            )
    return weights


def _shortlist(
    weights: Sequence[dict[Words, float]], usages: dict[Words, _Usage], groups: int, lexicon: Lexicon
) -> list[RankedPhrase]:
    found = defaultdict(list)
    for question in weights:
        for words, weight in question.items():
            found[words].append(weight)
    candidates = []
    for words, own in found.items():
        usage = usages[words]
        score = (
            sum(own) / len(weights) * _BY_LENGTH[len(words)] * math.log(1 + groups / len(usage.groups)) ** 0.5
        )
        if usage.as_part >= max(2, 0.8 * usage.uses):
            score *= _FRAGMENT if len(words) == 1 else _LONG_FRAGMENT
        if usage.inside and _has_capitals(usage.wording) and lexicon.language != "de":
            score *= _PROPER_NAME
        if usage.uses == 1 or lexicon.trails_off(words[-1]):
            score *= _FRAGMENT
        candidates.append(RankedPhrase(usage.wording, score, len(own) / len(weights)))
    return _best_first(candidates)[:_SHORTLIST]


def _has_capitals(wording: str) -> bool:
    """Say whether each word has a capital, as in a person's name or a row of choices."""
    return not wording.isupper() and all(word[0].isupper() for word in wording.split())


def _weigh_meanings(
    groups: Sequence[Sequence[str]], shortlists: Sequence[list[RankedPhrase]], embed: Embed
) -> list[list[RankedPhrase]]:
    """Favour phrases that sound like terms of the course's subject, over the words of a story."""
    course = embed([without_markup(text) for texts in groups for text in texts]).mean(axis=0)
    wordings = sorted({each.wording for shortlist in shortlists for each in shortlist})
    meanings = embed([wording.lower() for wording in wordings])
    taught, other = (
        embed([" ".join(each.split()) for each in examples.split(",")]).mean(axis=0)
        for examples in (_TAUGHT_THINGS, _OTHER_THINGS)
    )
    fit = _AS_A_TERM * standardise(meanings @ (taught - other)) + _ON_THE_SUBJECT * standardise(
        meanings @ course
    )
    factors = dict(zip(wordings, np.exp(fit), strict=True))
    return [
        _best_first([each._replace(score=each.score * factors[each.wording]) for each in shortlist])
        for shortlist in shortlists
    ]


def _best_first(candidates: Sequence[RankedPhrase]) -> list[RankedPhrase]:
    return sorted(candidates, key=lambda each: (-each.score, -len(each.wording), each.wording))
