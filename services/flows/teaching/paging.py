"""A long list, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

PAGE_SIZE = 40

ItemT = TypeVar("ItemT")


@dataclass(frozen=True)
class Paged(Generic[ItemT]):
    """The part of a long list that one page shows."""

    items: Sequence[ItemT]
    number: int
    pages: int
    total: int


def paginate(items: Sequence[ItemT], number: int, *, size: int = PAGE_SIZE) -> Paged[ItemT]:
    """Take the items of the page with this number, or of the nearest page that there is."""
    pages = max(1, ceil(len(items) / size))
    number = min(max(number, 1), pages)
    return Paged(items[(number - 1) * size : number * size], number, pages, len(items))
