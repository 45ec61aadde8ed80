"""The kinds of group that a weekly review can find, and their names."""

from enum import StrEnum, auto

from services.core.language import N_, _


class GroupKind(StrEnum):
    """What a group's members have in common. Clusters of the same size are listed in this order."""

    ACTIVE_MISSING_WORK = auto()
    ACTIVE_SCORING_LOW = auto()
    DOING_LITTLE = auto()
    NEVER_STARTED = auto()
    ONLY_JUST_KEEPING_UP = auto()
    QUIET_MISSING_WORK = auto()
    QUIET_SCORING_LOW = auto()
    SLOWING_DOWN = auto()
    STOPPED = auto()
    # Only the rule finds these four.
    STUCK_ON_CONCEPT = auto()
    MISSING_WORK = auto()
    FAILING_ASSESSMENTS = auto()
    MOSTLY_WRONG = auto()
    # A stored group of which only the name is known.
    AS_WRITTEN = auto()


_NAMES = {
    GroupKind.ACTIVE_MISSING_WORK: N_("Active but missing work"),
    GroupKind.ACTIVE_SCORING_LOW: N_("Active but scoring low"),
    GroupKind.DOING_LITTLE: N_("Doing little"),
    GroupKind.NEVER_STARTED: N_("Never started"),
    GroupKind.ONLY_JUST_KEEPING_UP: N_("Only just keeping up"),
    GroupKind.QUIET_MISSING_WORK: N_("Quiet and missing work"),
    GroupKind.QUIET_SCORING_LOW: N_("Quiet and scoring low"),
    GroupKind.SLOWING_DOWN: N_("Slowing down"),
    GroupKind.STOPPED: N_("Stopped logging in"),
    GroupKind.STUCK_ON_CONCEPT: N_("Stuck on %(concept)s"),
    GroupKind.MISSING_WORK: N_("Missing work"),
    GroupKind.FAILING_ASSESSMENTS: N_("Failing assessments"),
    GroupKind.MOSTLY_WRONG: N_("Getting most questions wrong"),
}


def group_name(kind: GroupKind, concept_name: str | None) -> str:
    return _(_NAMES[kind], concept=concept_name)
