"""Telling which of our people a platform means."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection

from services.core.lti import SUBJECT_PREFIX, Participant, Platform
from services.core.uploads import Member
from services.lms import vendor_of
from services.store.lti import members


def match(db: Connection, platform: Platform, participants: Sequence[Participant]) -> dict[str, Member]:
    """Map each subject to a roster entry with only its new aliases, leaving out those we cannot place."""
    names = {
        name
        for each in participants
        for name in (_subject_alias(each), each.subject, each.key, *each.aliases)
        if name
    }
    known = members.look_up(db, platform.source_id, names)
    claims = Counter(name for each in participants for name in (each.key, *each.aliases))
    dialect = vendor_of(platform.kind).lti
    matched = {}
    for each in participants:
        claimed = each.key if claims[each.key] == 1 else None
        owner, tied = known.get(claimed or ""), known.get(_subject_alias(each))
        key = owner.key if owner else claimed
        aliases = [alias for alias in each.aliases if claims[alias] == 1]
        mistaken = None
        if tied and key and dialect.is_short_for(tied.key, key) and not (owner and owner.tied):
            mistaken, tied = tied.key, None  # so the subject and its aliases move to their real owner
        # A teacher can set custom fields on a link. So ids that come in them never move a subject to
        # another person, nor give a person a second subject.
        if dialect.ids_in_custom_fields and (tied.key != key if tied else owner and owner.tied):
            key = None
        if key is None:
            imported = known.get(each.subject) if dialect.subject_is_imported_alias else None
            if (found := imported or tied) is None:
                continue
            key, aliases = found.key, []
        # An alias that is a person of its own holds events that came before the link was known.
        new = [
            alias
            for alias in aliases
            if alias not in known
            or known[alias].key == mistaken != alias
            or (known[alias].key == alias and not known[alias].tied)
        ]
        new += [] if tied and tied.key == key else [_subject_alias(each)]
        matched[each.subject] = Member(
            key, each.name, each.role, aliases=tuple(new), lms_sections=each.sections
        )
    return matched


def _subject_alias(participant: Participant) -> str:
    return f"{SUBJECT_PREFIX}{participant.subject}"
