"""Moodle's question bank export (XML)."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from services.core.errors import InputError
from services.core.language import _
from services.core.uploads import Named, Omission, Upload
from services.events import texts
from services.events.values import MAX_ID_LENGTH, label
from services.files import moodle_categories
from services.files.choices import ConceptSource
from services.files.file_types import check_size
from services.files.frameworks import related_links
from services.files.left_out import left_out

QUESTION_COMMENT = re.compile(r"\s*question:\s*([0-9]{1,20})\s*")
NO_TOPIC = re.compile(r"\$\w+\$|top")
DIFFICULTY = re.compile(
    r"(difficulty\W*)?(very )?(easy|medium|moderate|hard|difficult)|(difficulty|level)\W*\d", re.I
)
# Question types that mark the answers in their text with brackets, and what to show in their place.
DELIMITED_TYPES = {"gapfill": texts.GAP, "wordselect": r"\1"}


class _BankEntry(NamedTuple):
    question: Named
    text: str | None
    category: list[Named]  # outermost first
    tags: list[Named]
    has_id: bool


def read_question_xml(path: Path, concepts_from: ConceptSource | None = None) -> Upload:
    """Read a question bank. A question's concept is its category, unless tags are asked for.

    A bank with no category of its own has only its tags to go by, less those that rate difficulty.
    """
    everything = _read_entries(path)
    entries, unknowable = _identifiable(everything)
    use_tags = concepts_from == "tags" or not (concepts_from or any(entry.category for entry in entries))
    concepts: dict[str, Named] = {}
    question_map, pairs = [], []
    for question, _text, category, tags, _has_id in entries:
        topics = [tag for tag in tags if concepts_from or not DIFFICULTY.fullmatch(tag.id)]
        concepts |= {concept.id: concept for concept in (topics if use_tags else category)}
        pairs += [] if use_tags else [(outer.id, inner.id) for outer, inner in pairwise(category)]
        question_map += [(question.id, concept.id) for concept in (topics if use_tags else category[-1:])]
    questions = [entry.question for entry in entries]
    mapped = {question for question, _concept in question_map}
    return Upload(
        rows=len(everything),
        left_out=unknowable
        + left_out(
            _("The question has no category or tag of its own, so it gets no concept"),
            {each.id: each.name or each.id for each in questions if each.id not in mapped}.values(),
        ),
        concepts=list(concepts.values()),
        links=related_links(list(concepts.values()), pairs),
        questions=questions,
        question_map=list(dict.fromkeys(question_map)),
        question_texts={entry.question.id: entry.text for entry in entries if entry.text},
        from_question_bank=True,
    )


def _identifiable(entries: list[_BankEntry]) -> tuple[list[_BankEntry], list[Omission]]:
    """Set apart the questions that no event could be matched to. One with no id goes by its name."""
    holders = Counter(entry.question.name for entry in entries)
    kept, nameless, namesakes = [], [], []
    for number, entry in enumerate(entries, start=1):
        if not entry.question.id:
            nameless.append(entry.text or _("question %(number)s", number=number))
        elif not entry.has_id and holders[entry.question.name] > 1:
            namesakes.append(entry.question.id)
        else:
            kept.append(entry)
    return kept, [
        *left_out(_("The question has neither an id nor a name"), nameless),
        *left_out(_("The question has no id, and another has the same name"), namesakes),
    ]


def _read_entries(path: Path) -> list[_BankEntry]:
    root = _parse_xml(path)
    defaults = _described_as_default(root)
    entries = []
    category: list[Named] = []
    question_id = None
    for element in root:
        if element.tag != "question":  # the id is only in the comment before each question
            found = QUESTION_COMMENT.fullmatch(element.text or "")
            question_id = found[1] if found else question_id
            continue
        name = label(element.findtext("name/text"))
        key, question_id = question_id, None
        if element.get("type") == "category":
            category = category_concepts([each for each in _category_path(element) if each not in defaults])
        elif element.get("type") not in ("description", "random"):
            tagged = [*element.iterfind("tags/tag/text"), *element.iterfind("coursetags/tag/text")]
            tags = [Named(tag, tag) for each in tagged if (tag := label(each.text))]
            question = Named(key or name or "", name and texts.without_answers(name))
            entries.append(_BankEntry(question, _question_text(element), category, tags, has_id=bool(key)))
    return entries


def _described_as_default(root: ElementTree.Element) -> set[str]:
    """Name the outermost categories whose descriptions show that Moodle made them."""
    return {
        names[0]
        for element in root.iterfind("question[@type='category']")
        if len(names := _category_path(element)) == 1
        and moodle_categories.has_default_description(names[0], element.findtext("info/text") or "")
    }


def _question_text(question: ElementTree.Element) -> str | None:
    text = question.findtext("questiontext/text") or ""
    if question.find("questiontext[@format='plain_text']") is None:
        text = texts.shown_text(text)
    if question.get("type") in DELIMITED_TYPES:
        start, end = map(re.escape, (question.findtext("delimitchars") or "[]").ljust(2, "]")[:2])
        text = re.sub(f"{start}([^{end}]*){end}", DELIMITED_TYPES[question.attrib["type"]], text)
    return texts.question_text(text)


def _parse_xml(path: Path) -> ElementTree.Element:
    check_size(path)
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    try:
        root = ElementTree.parse(path, parser).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(_("%(file)s is not valid XML: %(reason)s.", file=path.name, reason=error)) from None
    if root.tag != "quiz":
        raise InputError(
            _("%(file)s is not Moodle question XML: it does not start with <quiz>.", file=path.name)
        )
    return root


def _category_path(category: ElementTree.Element) -> list[str]:
    """Name each level of the path, outermost first. Moodle doubles a slash that is part of a name."""
    levels = re.split(r"(?<!/)/(?!/)", category.findtext("category/text") or "")
    names = [" ".join(level.replace("//", "/").split()) for level in levels[:50]]
    return [
        name
        for name in names
        if name and not (NO_TOPIC.fullmatch(name) or moodle_categories.has_default_name(name))
    ]


def category_concepts(names: Sequence[str]) -> list[Named]:
    """Return a concept for each of these nested categories. Its id is its path."""
    return [Named("/".join(names[: end + 1])[-MAX_ID_LENGTH:], name) for end, name in enumerate(names)]
