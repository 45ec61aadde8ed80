"""A long list, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

PAGE_SIZE = 40

ItemT = TypeVar("ItemT")


@dataclass
class Page(Generic[ItemT]):
    items: Sequence[ItemT]
    number: int
    pages: int
    total: int


def page_of(items: Sequence[ItemT], number: int) -> Page[ItemT]:
    pages = max(1, ceil(len(items) / PAGE_SIZE))
    number = min(max(number, 1), pages)
    return Page(items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, pages, len(items))
