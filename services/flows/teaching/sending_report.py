"""Saying what pressing Send did."""

from services.core.language import _, ngettext
from services.core.records import Course
from services.flows.teaching.notes import SendingCounts
from services.store.database import snapshot
from services.store.outbound import note_deliveries


def describe_sending(course: Course, key: str, counts: SendingCounts) -> str:
    """Word the counts, and how the inbox copies stand now. It says "Sent." only when none is in doubt."""
    with snapshot() as db:
        copies = note_deliveries.count_sent_with(db, course, key)
    waiting = copies.get("pending", 0) + copies.get("sending", 0)
    stopped = sum(copies.values()) - waiting - copies.get("sent", 0)
    sentences = [] if waiting or stopped else [_("Sent.")]
    if not counts.sent:
        sentences = [_("Nothing was sent.")] if not counts.had_it else [*sentences, _("Nobody got it twice.")]
    sentences += _describe_students(counts)
    if waiting:
        sentences.append(
            ngettext(
                "%(count)s inbox message is on its way.",
                "%(count)s inbox messages are on their way.",
                waiting,
            )
        )
    if stopped:
        sentences.append(
            ngettext(
                "%(count)s inbox message was not delivered.",
                "%(count)s inbox messages were not delivered.",
                stopped,
            )
        )
    return " ".join(sentences)


def _describe_students(counts: SendingCounts) -> list[str]:
    sentences = [
        (
            counts.sent,
            ngettext(
                "%(count)s student has the note on their own page.",
                "%(count)s students have their note on their own page.",
                counts.sent,
            ),
        ),
        (counts.had_it, ngettext("%(count)s had it already.", "%(count)s had it already.", counts.had_it)),
        (
            counts.written_to,
            ngettext(
                "%(count)s was left out, having been written to lately.",
                "%(count)s were left out, having been written to lately.",
                counts.written_to,
            ),
        ),
        (
            counts.plan_closed,
            ngettext(
                "%(count)s was left out, as their plan has closed.",
                "%(count)s were left out, as their plans have closed.",
                counts.plan_closed,
            ),
        ),
        (
            counts.gone,
            ngettext(
                "%(count)s is no longer your student.", "%(count)s are no longer your students.", counts.gone
            ),
        ),
        (
            counts.in_pilot,
            ngettext(
                "%(count)s was left out, as they wait in the pilot.",
                "%(count)s were left out, as they wait in the pilot.",
                counts.in_pilot,
            ),
        ),
    ]
    return [sentence for count, sentence in sentences if count]
