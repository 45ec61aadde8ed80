"""Words for what an import or an undo changes."""

from zoneinfo import ZoneInfo

from services.core.imports import (
    MAX_EXAMPLES,
    ChangeCount,
    ChangedThing,
    Difference,
    ImportChanges,
    StoredImport,
)
from services.core.language import N_, _, format_day, format_list, format_number, ngettext
from services.core.uploads import Omission, Upload
from services.files.catalogue import FILE_KINDS

_LONGEST_HEADING = 40  # since a notice goes in an address

DIFFERENCES: dict[Difference, str] = {
    "new": N_("New"),
    "changed": N_("Changed"),
    "removed": N_("Removed"),
    "unchanged": N_("Already there"),
    "overruled": N_("Kept as the LMS or a teacher set it"),
}


def count_of(change: ChangeCount) -> str:
    count = change.count
    worded: dict[ChangedThing, str] = {
        "people": ngettext("%(count)s person", "%(count)s people", count),
        "aliases": ngettext("%(count)s alias", "%(count)s aliases", count),
        "answers": ngettext("%(count)s answer", "%(count)s answers", count),
        "marks": ngettext("%(count)s mark", "%(count)s marks", count),
        "scores": ngettext("%(count)s score", "%(count)s scores", count),
        "activity": ngettext("%(count)s row of activity", "%(count)s rows of activity", count),
        "assessments": ngettext("%(count)s assessment", "%(count)s assessments", count),
        "questions": ngettext("%(count)s question", "%(count)s questions", count),
        "placements": ngettext("%(count)s place in an assessment", "%(count)s places in assessments", count),
        "concepts": ngettext("%(count)s concept", "%(count)s concepts", count),
        "links": ngettext("%(count)s link", "%(count)s links", count),
        "course": _("the course's details"),
    }
    return worded[change.thing]


def count_left_out(omission: Omission) -> str:
    return {
        "rows": ngettext("%(count)s row", "%(count)s rows", omission.count),
        "columns": ngettext("%(count)s column", "%(count)s columns", omission.count),
        "cells": ngettext("%(count)s cell", "%(count)s cells", omission.count),
    }[omission.unit]


def describe_import(read: Upload, changes: ImportChanges) -> str:
    skipped = format_number(read.skipped_rows)
    if not read.skipped_rows:
        taken = ngettext("The file is in: %(count)s row.", "The file is in: %(count)s rows.", read.rows)
    elif read.from_question_bank:
        taken = ngettext(
            "The file is in: %(count)s row, of which %(skipped)s had no tag or category, and so no concept.",
            "The file is in: %(count)s rows, of which %(skipped)s had no tag or category, and so no concept.",
            read.rows,
            skipped=skipped,
        )
    else:
        taken = ngettext(
            "The file is in: %(count)s row, of which %(skipped)s had nothing to import.",
            "The file is in: %(count)s rows, of which %(skipped)s had nothing to import.",
            read.rows,
            skipped=skipped,
        )
    unused = format_list([column[:_LONGEST_HEADING] for column in read.ignored_columns[:MAX_EXAMPLES]])
    ignoring = [_("Columns that were not used: %(columns)s.", columns=unused)] if unused else []
    return " ".join([taken, *ignoring, summarise(changes)])


def summarise(changes: ImportChanges) -> str:
    """Say in counts what was done. It names nobody, since it goes in an address."""
    sentences: dict[Difference, str] = {
        "new": N_("It added %(things)s."),
        "changed": N_("It changed %(things)s."),
        "removed": N_("It removed %(things)s."),
    }
    done = []
    counts = [each for each in changes if (each.thing, each.difference) != ("marks", "new")]
    for difference, sentence in sentences.items():
        if things := [count_of(each) for each in counts if each.difference == difference]:
            done.append(_(sentence, things=format_list(things)))
    if marked := changes.count("marks", "new"):
        done.append(
            ngettext(
                "It marked %(count)s answer that had no mark.",
                "It marked %(count)s answers that had no mark.",
                marked,
            )
        )
    return " ".join(done) or _("It changed nothing.")


def kind_title(kind: str) -> str:
    return _(FILE_KINDS[kind].title) if kind in FILE_KINDS else kind


def who_and_when(stored: StoredImport, zone: str) -> str:
    if not stored.imported_at:
        return _("All that was imported or entered before imports were listed.")
    person = stored.teacher_name or (_("A teacher") if stored.by_teacher else _("An operator"))
    local = stored.imported_at.astimezone(ZoneInfo(zone))
    return _(
        "%(person)s, on %(day)s at %(time)s.",
        person=person,
        day=format_day(local.date()),
        time=local.strftime("%H:%M"),
    )
