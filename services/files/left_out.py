"""Counting what a reader leaves out, so that nothing goes without a word."""

from collections.abc import Iterable
from itertools import islice

from services.core.uploads import Omission, OmittedUnit

EXAMPLES = 5
EXAMPLE_LENGTH = 80


def left_out(
    reason: str, items: Iterable[str], *, unmatched: bool = False, unit: OmittedUnit = "rows"
) -> list[Omission]:
    """Count these items under one reason. The list is empty if there are none, so that lists can be added."""
    items = list(items)
    examples = [each[:EXAMPLE_LENGTH] for each in islice(dict.fromkeys(items), EXAMPLES)]
    return [Omission(reason, len(items), examples, unmatched, unit)] if items else []
