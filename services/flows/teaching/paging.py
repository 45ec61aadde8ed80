"""A long list, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

PAGE_SIZE = 40

Item = TypeVar("Item")


@dataclass
class Page(Generic[Item]):
    items: Sequence[Item]
    number: int
    pages: int
    total: int


def page_of(items: Sequence[Item], number: int) -> Page[Item]:
    pages = max(1, ceil(len(items) / PAGE_SIZE))
    number = min(max(number, 1), pages)
    return Page(items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, pages, len(items))
