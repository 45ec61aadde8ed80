"""Which concepts are related: by the syllabus's links, by a shared question, or as the data suggests."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations, pairwise

from services.core.learning import History, Link, Syllabus

INFERRED_NEIGHBOURS = 3
MIN_MOVES = 5


def links_in_use(syllabus: Syllabus, inferred: Iterable[Link]) -> tuple[list[Link], bool]:
    """List every link between the syllabus's concepts, and say whether any was inferred.

    Concepts that share a question are linked. Inferred links count only where the syllabus has none.
    """
    known = set(syllabus.concepts)
    guessed = [] if syllabus.links else [link for link in inferred if {link.source, link.target} <= known]
    pairs = {pair for concepts in syllabus.questions.values() for pair in combinations(sorted(concepts), 2)}
    return [*syllabus.links, *guessed, *(Link(*pair, "related") for pair in sorted(pairs))], bool(guessed)


def find_neighbours(syllabus: Syllabus, inferred: Iterable[Link]) -> dict[str, frozenset[str]]:
    """Find each concept's related concepts.

    A concept with no question is a heading, and makes neighbours of all that are linked to it.
    """
    linked: dict[str, set[str]] = defaultdict(set)
    for source, target, _ in links_in_use(syllabus, inferred)[0]:
        linked[source].add(target)
        linked[target].add(source)
    asked = {concept for concepts in syllabus.questions.values() for concept in concepts}
    headings = linked.keys() - asked if asked else set()
    return {
        concept: frozenset(near.union(*(linked[heading] for heading in near & headings)) - {concept})
        for concept, near in linked.items()
    }


def infer_links(histories: Iterable[History]) -> list[Link]:
    """Link each concept to the few that students most often move to or from."""
    moves: Counter[tuple[str, str]] = Counter()
    for history in histories:
        for (before, after), count in Counter(pairwise(answer.concepts for answer in history)).items():
            for left in set(before) - set(after):
                for entered in set(after) - set(before):
                    moves[left, entered] += count
                    moves[entered, left] += count
    totals: Counter[str] = Counter()
    for (concept, _), count in moves.items():
        totals[concept] += count
    ranked = defaultdict(list)
    for (concept, other), count in moves.items():
        if count >= MIN_MOVES:
            strength = count**2 / totals[other]  # discounts a concept that students reach from everywhere
            ranked[concept].append((-strength, other))
    pairs = {
        (min(concept, other), max(concept, other))
        for concept, others in ranked.items()
        for _, other in sorted(others)[:INFERRED_NEIGHBOURS]
    }
    return [Link(*pair, "related") for pair in sorted(pairs)]
