"""Choosing the page of the course that teaches each concept."""

from collections.abc import Mapping, Sequence

import numpy as np

from services.concepts.encoder import Embed
from services.concepts.matching import match_topics
from services.core.course_texts import Topic

_EVIDENCE = 0.3  # below this, no page is better than a wrong one
_MOST_QUESTIONS = 10  # of a concept


def choose_pages(
    concepts: Sequence[Topic],
    texts_of: Mapping[str, Sequence[str]],
    pages: Sequence[Topic],
    embed: Embed | None,
) -> dict[str, str]:
    """Find each concept's best page, if any fits. Its name counts as much as its questions together."""
    if not (concepts and pages):
        return {}
    texts = [
        (each.key, text)
        for each in concepts
        for text in (each.text, *texts_of.get(each.key, ())[:_MOST_QUESTIONS])
    ]
    owners = [key for key, _text in texts]
    scores, evidence = match_topics([text for _key, text in texts], owners, pages, embed)
    chosen, owner_of = {}, np.array(owners)
    for concept in concepts:
        name, *questions = np.flatnonzero(owner_of == concept.key)
        best = (scores[name] + scores[questions or [name]].mean(axis=0)).argmax()
        if (evidence[name, best] + evidence[questions or [name], best].mean()) / 2 > _EVIDENCE:
            chosen[concept.key] = pages[best].key
    return chosen
