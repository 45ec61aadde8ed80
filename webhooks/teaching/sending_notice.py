"""Notices about sending. Their counts travel in the address, in the notice's name."""

import re
from dataclasses import astuple

from flask import g

from services.core.language import ngettext
from services.flows.teaching.notes import SendingCounts
from services.flows.teaching.sending_report import describe_sending

_NAME = re.compile(r"sent-(?P<counts>(?:[0-9]{1,5}-){5})(?P<key>[^\0]+)")
_UNDELIVERED = re.compile(r"(?P<action>resend|dismiss)-(?P<count>[0-9]{1,7})")


def name_sending_notice(key: str, counts: SendingCounts) -> str:
    return "-".join(["sent", *map(str, astuple(counts)), key])


def word_sending_notice(name: str) -> str | None:
    if found := _UNDELIVERED.fullmatch(name):
        return _word_settled(found["action"], int(found["count"]))
    if not ("course" in g and (found := _NAME.fullmatch(name))):
        return None
    counts = SendingCounts(*map(int, found["counts"].split("-")[:-1]))
    return describe_sending(g.course, found["key"], counts)


def _word_settled(action: str, count: int) -> str:
    if action == "resend":
        return ngettext("%(count)s note will be tried again.", "%(count)s notes will be tried again.", count)
    return ngettext("%(count)s note is dismissed.", "%(count)s notes are dismissed.", count)
