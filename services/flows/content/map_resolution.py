"""Working out the map that is in force from a curriculum's entries. It depends on nothing else."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from services.core.concept_map import (
    Concept,
    ConceptMap,
    CourseMap,
    Links,
    MappedQuestion,
    Origin,
    StoredEntry,
    Subject,
    fold_name,
    is_quiz,
)
from services.core.uploads import LinkKind

Successors = Mapping[str, str | None]
Texts = Mapping[str, str | None]  # of a course's questions
_RANK = {origin: rank for rank, origin in enumerate(Origin)}


def resolve_map(entries: Iterable[StoredEntry], texts: Mapping[int, Texts]) -> ConceptMap:
    """Resolve the entries of a curriculum. `texts` has an item for each of its courses."""
    said: dict[Subject, list[StoredEntry]] = defaultdict(list)
    for entry in sorted(entries, key=_strongest_first):
        said[entry.subject].append(entry)
    names = {entry.key: entry.value for entry in _standing(said[Subject.CONCEPT_NAME])}
    by_hand = _merged_by_hand(said)
    namesakes = _find_namesakes(said, names, by_hand)
    steps = {**by_hand, **namesakes}
    successors = {key: _follow(key, steps) for key in steps}
    links, loops = _break_loops(_resolve_links(said[Subject.LINK], successors))
    questions = _resolve_questions(said[Subject.QUESTION_CONCEPTS], successors, texts)
    courses = {
        course_id: CourseMap(_resolve_concepts(said, names, successors, course_id, own), own)
        for course_id, own in questions.items()
    }
    return ConceptMap(courses, links, names, successors, namesakes, loops)


def _strongest_first(entry: StoredEntry) -> tuple[bool, int, int, int]:
    return entry.origin is Origin.SUGGESTION, entry.yielded, _RANK[entry.origin], -entry.number


def _own_strongest_first(entry: StoredEntry) -> tuple[int, int]:
    return _RANK[entry.origin], -entry.number


def _standing(entries: Sequence[StoredEntry]) -> list[StoredEntry]:
    """Keep one entry on each thing, the strongest first: each course's best, and the best of those."""
    of_each_course: dict[tuple[int, str, str], StoredEntry] = {}
    for entry in sorted(entries, key=_own_strongest_first):
        of_each_course.setdefault((entry.course_id, entry.key, entry.target), entry)
    best: dict[tuple[str, str], StoredEntry] = {}
    for entry in sorted(of_each_course.values(), key=_strongest_first):
        best.setdefault((entry.key, entry.target), entry)
    return list(best.values())


def _follow(key: str, steps: Successors) -> str | None:
    """Follow merges to the concept that is left. None if that one was deleted."""
    present: str | None = key
    while present is not None and present in steps:
        present = steps[present]
    return present


def _merged_by_hand(said: Mapping[Subject, list[StoredEntry]]) -> dict[str, str | None]:
    """List the merges and deletions, less an earlier run's of a concept that a later run has."""
    listings = defaultdict(list)
    for entry in said[Subject.CONCEPT]:
        if entry.origin is not Origin.SUGGESTION:
            listings[entry.key].append(entry)
    steps: dict[str, str | None] = {}
    for entry in _standing(said[Subject.CONCEPT_SUCCESSOR]):
        is_kept = any(
            each.course_id != entry.course_id and each.yielded < entry.yielded for each in listings[entry.key]
        )
        # Two runs may have merged a pair in opposite directions before they were linked.
        is_circular = entry.value is not None and _follow(entry.value, steps) == entry.key
        if not (is_kept or is_circular):
            steps[entry.key] = entry.value
    return steps


def _find_namesakes(
    said: Mapping[Subject, list[StoredEntry]], names: Mapping[str, str], by_hand: Successors
) -> dict[str, str]:
    """Make one concept of those that have one name, unless one origin has given that name to both.

    A suggestion also follows a namesake that was merged or deleted, so that it cannot bring it back.
    """
    named_by = defaultdict(set)
    for entry in said[Subject.CONCEPT_NAME]:
        if entry.origin is not Origin.SUGGESTION and entry.value == names[entry.key]:
            named_by[entry.key].add((entry.course_id, entry.origin))
    oldest_first = sorted(
        said[Subject.CONCEPT],
        key=lambda entry: (entry.origin is Origin.SUGGESTION, entry.yielded, entry.first_number),
    )
    listed = {entry.key for entry in oldest_first if entry.origin is not Origin.SUGGESTION}
    gone = {fold_name(names.get(key, key)): key for key in sorted(by_hand)}
    first_of: dict[str, str] = {}
    namesakes: dict[str, str] = {}
    for key in dict.fromkeys(entry.key for entry in oldest_first):
        if key in by_hand or is_quiz(key):
            continue
        name = fold_name(names.get(key, key))
        if name in first_of:
            if named_by[key].isdisjoint(named_by[first_of[name]]):
                namesakes[key] = first_of[name]
        elif key not in listed and name in gone and _follow(gone[name], {**by_hand, **namesakes}) != key:
            namesakes[key] = gone[name]
        else:
            first_of[name] = key
    return namesakes


def _resolve_links(entries: Sequence[StoredEntry], successors: Successors) -> Links:
    """List the links between the concepts that are left, the strongest first."""
    standing: dict[tuple[str, str], StoredEntry] = {}
    for entry in _standing(entries):
        source, target = (successors.get(end, end) for end in (entry.key, entry.target))
        if source is None or target is None or source == target:
            continue
        back = standing.get((target, source))
        later_run_differs = back and back.value != "none" and back.course_id != entry.course_id
        if not (back and later_run_differs and back.yielded < entry.yielded):
            standing.setdefault((source, target), entry)
    return {pair: entry.value for pair, entry in standing.items() if entry.value != "none"}


def _break_loops(strongest_first: Links) -> tuple[Links, list[list[str]]]:
    """Make the weakest prerequisite of each loop a plain relation.

    An edit that makes a loop is refused, but merging, linking and undoing can leave one.
    """
    links: dict[tuple[str, str], LinkKind] = dict(strongest_first)
    place = {pair: place for place, pair in enumerate(links)}
    loops = []
    while loop := _find_loop([pair for pair, kind in links.items() if kind == "prerequisite"]):
        links[max(pairwise(loop), key=place.__getitem__)] = "related"
        loops.append(loop)
    return links, loops


def _find_loop(prerequisites: Collection[tuple[str, str]]) -> list[str]:
    """Find concepts that each come before the next, of which the last is the first again."""
    order: TopologicalSorter[str] = TopologicalSorter()
    for source, target in sorted(prerequisites):
        order.add(target, source)
    try:
        order.prepare()
    except CycleError as error:
        return error.args[1]
    return []


def _resolve_questions(
    entries: Sequence[StoredEntry], successors: Successors, texts: Mapping[int, Texts]
) -> dict[int, dict[str, MappedQuestion]]:
    """Give each question the concepts of its best origin that still has any. A teacher can give it none."""
    found: dict[int, dict[str, MappedQuestion]] = {course_id: {} for course_id in texts}
    for entry in sorted(entries, key=_own_strongest_first):
        left = {successor for key in entry.value if (successor := successors.get(key, key))}
        if left or not entry.value:
            found[entry.course_id].setdefault(entry.key, MappedQuestion(tuple(sorted(left)), entry.origin))
    if len(texts) > 1:
        _share_between_runs(found, texts)
    return {
        course_id: {key: mapped for key, mapped in own.items() if mapped.concepts}
        for course_id, own in found.items()
    }


def _share_between_runs(found: Mapping[int, dict[str, MappedQuestion]], texts: Mapping[int, Texts]) -> None:
    """Give a question that only has a suggestion the concepts that the linked runs agree on for it.

    It is known by its text or, where one of the two has none, by its id.
    """
    by_text, by_key = defaultdict(list), defaultdict(list)
    for course_id, own in found.items():
        for key, (concepts, origin) in own.items():
            if concepts and origin is not Origin.SUGGESTION:
                text = texts[course_id].get(key)
                by_text[text].append((course_id, concepts))
                by_key[key].append((text, concepts))
    for course_id, own in found.items():
        for key, text in texts[course_id].items():
            if key in own and own[key].origin is not Origin.SUGGESTION:
                continue
            same_id = {concepts for other, concepts in by_key[key] if not (text and other) or text == other}
            same_text = {concepts for run, concepts in by_text[text] if run != course_id} if text else set()
            if len(theirs := same_id or same_text) == 1:
                own[key] = MappedQuestion(theirs.pop(), Origin.LINKED)


def _resolve_concepts(
    said: Mapping[Subject, list[StoredEntry]],
    names: Mapping[str, str],
    successors: Successors,
    course_id: int,
    questions: Mapping[str, MappedQuestion],
) -> dict[str, Concept]:
    """List a course's concepts: the curriculum's, and the suggested ones that its questions have."""
    listings = [
        each for each in said[Subject.CONCEPT] if each.course_id == course_id or not is_quiz(each.key)
    ]
    listed = {each.key for each in listings if each.origin is not Origin.SUGGESTION}
    suggested = {each.key for each in listings} - listed
    asked = {key for mapped in questions.values() for key in mapped.concepts}
    material: dict[str | None, StoredEntry] = {}
    addresses = (entry for entry in said[Subject.CONCEPT_URL] if entry.course_id == course_id)
    # A concept with no address of its own has that of one which was merged into it.
    for entry in sorted(
        addresses,
        key=lambda each: (
            each.origin is Origin.SUGGESTION,
            each.key in successors,
            _own_strongest_first(each),
        ),
    ):
        material.setdefault(successors.get(entry.key, entry.key), entry)
    descriptions = {entry.key: entry.value for entry in _standing(said[Subject.CONCEPT_DESCRIPTION])}
    concepts = {}
    for key in (listed | asked) - successors.keys():
        address = material.get(key)
        url_suggested = bool(address and address.value and address.origin is Origin.SUGGESTION)
        url = address.value if address else None
        concepts[key] = Concept(
            key, names.get(key), url, key in suggested, url_suggested, descriptions.get(key)
        )
    return concepts
