"""Placing questions under concepts that exist: by the questions that those have, or by their names."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from services.concepts.encoder import Embed
from services.concepts.matching import match_topics
from services.core.course_texts import QuestionText, Topic

_EVIDENCE = 0.4  # that a group needs on average, for its questions to go under listed concepts
_EVIDENCE_ALONE = 0.7  # that a question needs by itself
# A concept's questions draw a group if they are this share as like it as it is like itself.
_FROM_INSIDE, _FROM_OUTSIDE = 0.5, 0.8
_CLOSE = 0.2  # a looser group is held to this likeness by questions outside it
_EXAMPLES = 3  # the nearest ones stand for a concept


def place_by_examples(
    questions: Sequence[QuestionText], rows: sparse.csr_matrix, groups: np.ndarray
) -> dict[int, tuple[str, ...]]:
    """Give open questions the concepts of settled ones like them. The result is by place in `questions`."""
    examples = defaultdict(list)
    for place, question in enumerate(questions):
        if question.is_settled and question.concepts:
            examples[question.concepts].append(place)
    is_open, placed = np.array([not question.is_settled for question in questions]), {}
    for group in np.unique(groups[is_open]) if examples else ():
        members = np.flatnonzero(is_open & (groups == group))
        alike = (rows[members] @ rows.T).toarray()
        among = alike[:, members][~np.eye(len(members), dtype=bool)]
        cohesion = among.mean() if among.size else 0
        draws = {}
        for concepts, places in examples.items():
            inside = [place for place in places if groups[place] == group]
            nearest = np.sort(alike[:, inside or places], axis=1)[:, -_EXAMPLES:].mean(axis=1)
            if inside:
                is_drawn = nearest.mean() >= _FROM_INSIDE * cohesion
            else:
                is_drawn = alike[:, places].mean() >= _FROM_OUTSIDE * max(cohesion, _CLOSE)
            if is_drawn:
                draws[concepts] = nearest
        if draws:
            best = np.argmax(list(draws.values()), axis=0)
            placed.update({int(place): list(draws)[own] for place, own in zip(members, best, strict=True)})
    return placed


def place_by_names(
    questions: Sequence[QuestionText], groups: np.ndarray, listed: Sequence[Topic], embed: Embed | None
) -> dict[int, tuple[str, ...]]:
    """Give questions their best listed concept, where they or their group have some of its words."""
    if not listed:
        return {}
    texts, quizzes = [each.text for each in questions], [each.quiz for each in questions]
    scores, evidence = match_topics(texts, quizzes, listed, embed)
    ranked = np.argsort(-scores, axis=1, kind="stable")
    own = np.take_along_axis(evidence, ranked[:, :3], axis=1).max(axis=1)
    of_group = np.bincount(groups, own) / np.bincount(groups)
    fitting = np.flatnonzero((of_group[groups] > _EVIDENCE) | (own > _EVIDENCE_ALONE))
    return {int(place): (listed[ranked[place, 0]].key,) for place in fitting}
