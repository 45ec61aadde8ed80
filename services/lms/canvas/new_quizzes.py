"""The marks in a New Quiz's Student Analysis report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from services.core.fetching import FetchedSnapshot
from services.core.readings import Answered
from services.core.snapshots import SnapshotKind
from services.events.values import dig, identifier, label
from services.lms.canvas import replies
from services.lms.canvas.questions import wording_of
from services.lms.canvas.state import QuestionWording
from services.lms.canvas.work import has_full_marks, in_turn

ITEM_PREFIX = "item-"
DRAW, PASSAGE = "Bank", "Stimulus"
MARKED_BY_HAND = frozenset({"essay", "file-upload"})
Candidates = Mapping[str, Sequence[replies.NewQuizItem]]  # by the report's id, the items that it could be


def match_items(
    rows: Sequence[replies.ReportRow], listed: Sequence[replies.NewQuizItem], *, shuffles: bool
) -> Candidates:
    """Work out which of the quiz's items each question in its report is.

    The two need not use the same ids. Then the order tells, if it is the same in every row.
    """
    items = sorted((each for each in listed if _kind(each) != PASSAGE), key=lambda each: each.position)
    orders = {
        tuple((it.item_id, it.item_type) for it in row.item_responses if it.item_id) for row in rows
    } - {()}
    types = {key: item_type for order in sorted(orders) for key, item_type in order}
    by_id = {identifier(dig(_question(item), "id")): item for item in items}
    if not by_id.keys() & types.keys():
        by_id = {item.id: item for item in items}
    if (
        by_id.keys() & types.keys()
        or shuffles
        or len(orders) != 1
        or [*types.values()] != [*map(_type, items)]
    ):
        others = [item for item in items if not any(by_id.get(key) is item for key in types)]
        return {
            key: [by_id[key]]
            if key in by_id
            else [it for it in others if _kind(it) == DRAW or _type(it) == item_type]
            for key, item_type in types.items()
        }
    return {key: [item] for key, item in zip(types, items, strict=True)}


def describe_items(candidates: Candidates) -> Iterator[tuple[str, QuestionWording, str | None]]:
    """Yield each question's id, and its wording and its bank's title where those are certain."""
    for key, items in candidates.items():
        wording = QuestionWording()
        # Of two questions that one item could be, one has replaced the other.
        if len(items) == 1 and _kind(items[0]) != DRAW and list(candidates.values()).count(items) == 1:
            question = _question(items[0])
            # A text with blanks holds their answers.
            body = "" if _type(items[0]) == "rich-fill-blank" else str(question.get("item_body") or "")
            wording = wording_of(label(question.get("title")), body)
        titles = {label(item.entry.get("title")) if _kind(item) == DRAW else None for item in items}
        yield ITEM_PREFIX + key, wording, titles.pop() if len(titles) == 1 else None


def attempt_snapshots(
    quiz: str, rows: Sequence[replies.ReportRow], candidates: Candidates
) -> Iterator[FetchedSnapshot]:
    """Give each attempt as a thing of its own, since a report may hold only each student's latest."""
    for row in rows:
        if not row.submitted_at:
            continue
        answers = in_turn(
            (
                row.submitted_at,
                Answered(ITEM_PREFIX + key, _verdict(it, candidates[key]), attempt=row.attempt, quiz=quiz),
            )
            for it in row.item_responses
            if (key := it.item_id) and it.item_type != PASSAGE.lower()
        )
        thing = f"{quiz} {row.attempt or row.submitted_at.isoformat()}"
        if answers:
            yield FetchedSnapshot(SnapshotKind.ATTEMPT, thing, row.user_id, outranks=(quiz,), answers=answers)


def _verdict(response: replies.ItemResponse, items: Sequence[replies.NewQuizItem]) -> bool | None:
    """Give a verdict that holds whichever of the items it is. An essay's 0 may only mean "not marked"."""
    if response.score is None or (response.score == 0 and response.item_type in MARKED_BY_HAND):
        return None
    verdicts = {
        has_full_marks(response.score, it.points_possible) if it.points_possible else None for it in items
    }
    return verdicts.pop() if len(verdicts) == 1 else None


def _question(item: replies.NewQuizItem) -> dict[str, Any]:
    """Return an item's question, which one from a bank holds a level deeper."""
    inner = item.entry.get("entry")
    return inner if isinstance(inner, dict) else item.entry


def _kind(item: replies.NewQuizItem) -> str:
    return str(item.entry.get("entry_type") or item.entry_type)


def _type(item: replies.NewQuizItem) -> str | None:
    return identifier(_question(item).get("interaction_type_slug"))
