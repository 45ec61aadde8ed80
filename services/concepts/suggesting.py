"""Suggesting a concept for each open question of a course, and a page for each concept."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import count

import numpy as np

from services.concepts.encoder import Embed
from services.concepts.grouping import group_questions
from services.concepts.material import choose_pages
from services.concepts.naming import name_groups
from services.concepts.placing import place_by_examples, place_by_names
from services.concepts.similarity import QuestionVectors
from services.core.concept_map import SUGGESTED_PREFIX, Suggestions
from services.core.course_texts import CourseTexts, Exposure, QuestionText, Topic


def suggest(course: CourseTexts, embed: Embed | None) -> Suggestions:
    """Place each open question under a concept that exists or, failing that, in a group with a new name."""
    in_linked_run = {each.text: each.concepts for each in course.examples}
    concepts_of = {
        each.key: in_linked_run.get(each.text, ()) for each in course.questions if not each.is_settled
    }
    own = [
        replace(each, concepts=concepts_of[each.key], is_settled=True) if concepts_of.get(each.key) else each
        for each in course.questions
        if each.text
    ]
    own_texts, new_names = {each.text for each in own}, dict[str, str]()
    if not all(each.is_settled for each in own):
        others = {each.text: each for each in course.examples if each.text not in own_texts}
        new_names, placed = _suggest_concepts([*own, *others.values()], course, embed)
        concepts_of |= placed
    texts_of = defaultdict(list)
    for question in own:
        for concept in concepts_of.get(question.key, question.concepts):
            texts_of[concept].append(question.text)
    # A linked run may drop a concept that this one has taken from it, so this one keeps the name too.
    joined = {key for keys in concepts_of.values() for key in keys}
    names = {each.key: each.name for each in course.settled if each.key in joined} | new_names
    concepts = [*course.listed, *course.settled, *(Topic(*each) for each in new_names.items())]
    return Suggestions(names, concepts_of, choose_pages(concepts, texts_of, course.pages, embed))


def _suggest_concepts(
    questions: Sequence[QuestionText], course: CourseTexts, embed: Embed | None
) -> tuple[dict[str, str], dict[str, tuple[str, ...]]]:
    """Return the names of the new concepts, and the concepts of each open question."""
    vectors = QuestionVectors([question.text for question in questions], embed)
    # Settled questions are grouped too, so that settling some leaves the groups of the rest as they were.
    groups = group_questions(vectors, [question.quiz for question in questions])
    placed = place_by_names(questions, groups, course.listed, embed)
    placed |= place_by_examples(questions, vectors.across_course, groups)
    members = [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]
    left = [
        [questions[at] for at in own if not (questions[at].is_settled or at in placed)] for own in members
    ]
    # A group with nothing left to name still shows which phrases are common in the course.
    sources = [
        _fit_to_quote(rest or [questions[at] for at in own]) for rest, own in zip(left, members, strict=True)
    ]
    wanted = [number for number, rest in enumerate(left) if rest and sources[number]]
    names = name_groups(sources, wanted, embed, [each.name for each in (*course.listed, *course.settled)])
    keys = _choose_keys({number: left[number] for number in names}, course)
    concepts_of = {each.key: placed.get(at, ()) for at, each in enumerate(questions) if not each.is_settled}
    concepts_of |= {question.key: (key,) for number, key in keys.items() for question in left[number]}
    return {keys[number]: name for number, name in names.items()}, concepts_of


def _fit_to_quote(group: Sequence[QuestionText]) -> list[QuestionText]:
    """Keep the questions whose words may name the group: the most exposed, and never a hidden one."""
    least = max(Exposure.UNKNOWN, *(question.exposure for question in group))
    return [question for question in group if question.exposure == least]


def _choose_keys(groups: Mapping[int, Sequence[QuestionText]], course: CourseTexts) -> dict[int, str]:
    """Give each group the key that most of its questions have, so that plans go on, or a new one."""
    fixed = {each.key for each in (*course.listed, *course.settled)}
    overlaps = Counter(
        (number, key)
        for number, group in groups.items()
        for question in group
        for key in question.concepts
        if key.startswith(SUGGESTED_PREFIX) and key not in fixed
    )
    keys: dict[int, str] = {}
    for (number, key), _count in overlaps.most_common():
        if number not in keys and key not in keys.values():
            keys[number] = key
    for number in groups.keys() - keys.keys():
        seeds = (f"{course.key_seed} {groups[number][0].key} {attempt}" for attempt in count())
        fresh = (SUGGESTED_PREFIX + sha256(seed.encode()).hexdigest()[:12] for seed in seeds)
        keys[number] = next(key for key in fresh if key not in course.spent_keys and key not in keys.values())
    return keys
