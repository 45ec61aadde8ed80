"""What a note to a student is for, and how a referral can end."""

from enum import StrEnum
from typing import Literal

ReferralDelivery = Literal["none", "pending", "failed", "sent"]


class NotePurpose(StrEnum):
    PLAN = "plan"
    CONCEPT = "concept"
    GROUP = "group"
    GET_IN_TOUCH = "get_in_touch"
    PERSONAL = "personal"


class NoteFilter(StrEnum):
    """Which of a draft's recipients to list."""

    NOT_OPENED = "not_opened"
    NOT_PRACTISED = "not_practised"
    FINISHED = "finished"
    NOT_BACK = "not_back"


class ReferralOutcome(StrEnum):
    SUPPORTED = "supported"
    NO_CONTACT = "no_contact"
    DECLINED = "declined"
    NOT_NEEDED = "not_needed"
