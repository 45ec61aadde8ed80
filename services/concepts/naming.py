"""Naming groups of questions in their own words."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count, pairwise

from services.concepts.encoder import Embed
from services.concepts.lexicon import Lexicon, lexicon_for
from services.concepts.ranking import RankedPhrase, rank_phrases
from services.concepts.texts import tokens
from services.core.course_texts import QuestionText

_STEM = 6  # words that start with this many of the same letters are taken for one
_MOST = 0.5  # the share of a group that a word must fit to describe it
_RUNNER_UP = 0.2  # the share of the best score that another phrase needs to be used
_LONGEST_NAME = 50


def name_groups(
    groups: Sequence[Sequence[QuestionText]],
    wanted: Collection[int],
    embed: Embed | None,
    taken: Collection[str],
) -> dict[int, str]:
    """Give the wanted groups names unlike each other and those taken. One with no words to use gets none.

    Only these questions' texts and their quizzes' names can end up in a name.
    """
    texts = [[question.text for question in group] for group in groups]
    lexicon = lexicon_for(text for own in texts for text in own)
    rankings = rank_phrases(texts, lexicon, embed)
    used = {_stems(name, lexicon) for name in taken}
    quiz_sizes = Counter(question.quiz for group in groups for question in group)
    names = {}
    for number in sorted(wanted, key=lambda each: (-len(groups[each]), each)):
        for name in _possible_names(groups[number], rankings[number], lexicon, quiz_sizes):
            if _stems(name, lexicon) not in used:
                used.add(_stems(name, lexicon))
                names[number] = name[0].upper() + name[1:] if name.split()[0].islower() else name
                break
    return names


def _stems(name: str, lexicon: Lexicon) -> frozenset[str]:
    words = (word for word in tokens(name.lower()) if word[0].isalnum() and word not in lexicon.stop_words)
    return frozenset(word.removesuffix("s")[:_STEM] for word in words)


def _possible_names(
    group: Sequence[QuestionText],
    ranking: Sequence[RankedPhrase],
    lexicon: Lexicon,
    quiz_sizes: Counter[str],
) -> Iterator[str]:
    """Yield names for a group, best first and without end, unless there is none."""
    (quiz, quiz_name), in_quiz = Counter((each.quiz, each.quiz_name) for each in group).most_common(1)[0]
    is_the_quiz = in_quiz >= 0.8 * max(len(group), quiz_sizes[quiz])
    if is_the_quiz and any(_stems(quiz_name, lexicon) & _stems(each.wording, lexicon) for each in ranking):
        yield quiz_name  # the teacher's own name for it, unless that is only "Quiz 3"
    phrases = [each for each in ranking if each.score >= _RUNNER_UP * ranking[0].score]
    formulas = _formulas_of(group, lexicon)
    if not phrases or (phrases[0].share < _MOST / 2 and formulas):
        yield from formulas
        best = formulas[0] if formulas else ""
    else:
        best = phrases[0].wording
        yield from _names_around(phrases, formulas, lexicon)
    if best and quiz_name:
        yield f"{best} ({quiz_name})"
    if best or quiz_name:
        yield from (f"{best or quiz_name} ({number})" for number in count(2 if best else 1))


def _names_around(
    phrases: Sequence[RankedPhrase], formulas: Sequence[str], lexicon: Lexicon
) -> Iterator[str]:
    """Yield the best phrase, alone and with something that tells this group from others that have it."""
    best = phrases[0]

    def adds(words: str) -> bool:
        is_new = not _stems(words, lexicon) & _stems(best.wording, lexicon)
        return is_new and len(best.wording) + len(words) < _LONGEST_NAME

    with_formula = [f"{best.wording}: {each}" for each in formulas if adds(each)]
    with_phrase = [
        f"{best.wording} / {each.wording}"
        for each in phrases
        if adds(each.wording) and each.share >= _MOST / 2
    ]
    if len(tokens(best.wording)) == 1:  # such as "Simplify"
        yield from with_formula[:1]
    if best.share < _MOST:
        yield from with_phrase[:1]
    yield best.wording
    yield from with_formula
    yield from with_phrase
    yield from (each.wording for each in phrases if len(tokens(each.wording)) > 1)


def _formulas_of(group: Sequence[QuestionText], lexicon: Lexicon) -> list[str]:
    """Name the kinds of formula that most of a group has."""
    kinds = Counter(kind for question in group for kind in lexicon.name_formulas(question.text))
    common = [kind for kind in lexicon.formula_kinds.values() if kinds[kind] >= _MOST * len(group)]
    return [*common, *(f"{first} / {second}" for first, second in pairwise(common))]
