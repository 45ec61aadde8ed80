"""Storing what a person says of assessments, in a file or in Set-up."""

from sqlalchemy import Connection

from services.core.changes import CourseChange
from services.core.errors import FieldError, InputError
from services.core.language import _
from services.core.readings import Assessment
from services.core.records import Course
from services.core.uploads import Upload
from services.store.content import assessments
from services.store.stated_details import Speaker


def save_assessments(db: Connection, course: Course, upload: Upload, speaker: Speaker) -> set[CourseChange]:
    """Store the upload's assessments, and add those that only its questions, answers or scores name."""
    named = {quiz for quizzes in upload.assessments_of.values() for quiz in quizzes}
    named |= {row.assessment for row in upload.scores} | {row.quiz for row in upload.answers if row.quiz}
    described = [*(Assessment(key, due_at=upload.due_dates.get(key)) for key in named), *upload.assessments]
    if not described:
        return set()
    changes = assessments.describe_assessments(
        db, ((course.id, None, each) for each in described), speaker, shown=upload.shows_assessments
    )
    # Checked afterwards, since one of the two times may have been stored before.
    saved = assessments.load_assessments(db, course.id)
    for key in (each.assessment for each in upload.assessments if each.opens_at or each.closes_at):
        if saved[key].closes_before_opening:
            raise _closing_fault(key, upload.assessment_lines.get(key))
    return changes


def _closing_fault(key: str, line: int | None) -> InputError:
    if line is None:
        return FieldError({"closes_at": _("It cannot close before it opens.")})
    return InputError(
        _(
            "The file, line %(line)s: %(id)r would close before it opens, as the other time is already set. "
            "Give both `opens` and `closes`.",
            line=line,
            id=key,
        )
    )
