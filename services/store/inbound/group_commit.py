"""Storing the events of several requests in one commit, which costs little more than storing one's."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from services.core.readings import RawEvent

NewIds = list[int] | None


@dataclass
class _Group:
    raws: list[RawEvent] = field(default_factory=list)
    committed: Future[NewIds] = field(default_factory=Future)


_gathering: dict[Hashable, _Group] = {}
_turns: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)
_lock = threading.Lock()


def commit_together(
    sender: Hashable, raws: Sequence[RawEvent], commit: Callable[[Sequence[RawEvent]], NewIds]
) -> NewIds:
    """Commit these events with all that the sender posts while its last commit is under way.

    No request waits for others to arrive. The group's first one gets all the new ids, and the rest get an
    empty list. If the commit fails or returns None, it does so for all.
    """
    with _lock:
        is_first = sender not in _gathering
        group, turn = _gathering.setdefault(sender, _Group()), _turns[sender]
        group.raws += raws
    if not is_first:
        return None if group.committed.result() is None else []
    with turn:
        with _lock:
            del _gathering[sender]
        try:
            group.committed.set_result(commit(group.raws))
        except Exception as error:
            group.committed.set_exception(error)
    return group.committed.result()
