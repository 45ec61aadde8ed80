"""Carries groups' identities from one review to the next."""

from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from services.core.weekly import Group

_SAME_KIND = 0.5  # what the same kind and concept add to the share of members in common
_SAME_GROUP = 0.25  # the least likeness at which a group continues an earlier one


def number_groups(groups: Sequence[Group], before: Mapping[int, Group], first_free: int) -> list[int]:
    """Give each group the number of the earlier group that it continues, or else a new one."""
    likeness = np.array([[_likeness(new, old) for old in before.values()] for new in groups])
    likeness = likeness.reshape(len(groups), len(before))
    likeness[likeness < _SAME_GROUP] = 0
    pairs = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
    kept = {new: list(before)[old] for new, old in pairs if likeness[new, old]}
    fresh = count(first_free)
    return [kept[place] if place in kept else next(fresh) for place in range(len(groups))]


def _likeness(new: Group, old: Group) -> float:
    now, then = set(new.members), set(old.members)
    return len(now & then) / len(now | then) + _SAME_KIND * (new.identity == old.identity)
