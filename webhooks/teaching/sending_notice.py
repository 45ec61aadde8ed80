"""The notice about notes just sent. It is worded anew on each visit, as their delivery goes on."""

import re
from dataclasses import astuple

from flask import g

from services.flows.teaching.notes import SendingCounts
from services.flows.teaching.sending_report import describe_sending

_NAME = re.compile(r"(?P<counts>(?:[0-9]{1,5}-){6})(?P<key>[^\0]+)")


def name_sending_notice(key: str, counts: SendingCounts) -> str:
    return "-".join([*map(str, astuple(counts)), key])


def word_sending_notice(name: str) -> str | None:
    if not (found := _NAME.fullmatch(name)):
        return None
    counts = SendingCounts(*map(int, found["counts"].split("-")[:-1]))
    return describe_sending(g.course, found["key"], counts)
