"""A long list, a page at a time."""

from collections.abc import Callable, Sequence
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
    return load_page(len(items), number, lambda offset: items[offset : offset + size], size=size)


def load_page(
    total: int, number: int, load_from: Callable[[int], Sequence[ItemT]], *, size: int = PAGE_SIZE
) -> Paged[ItemT]:
    """Load the nearest page to `number` of a list that is not in memory. `load_from` takes an offset."""
    pages = max(1, ceil(total / size))
    number = min(max(number, 1), pages)
    return Paged(load_from((number - 1) * size), number, pages, total)
