"""Which of a Canvas course's quizzes one student can take and until when, and which work they need not do."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime

from services.core.reach import Terms
from services.core.snapshots import OwnTerms, StudentAccess
from services.lms.canvas import replies
from services.lms.canvas.contents import Contents, Quiz
from services.lms.canvas.material import gated_material


def access_of(
    contents: Contents,
    student: str,
    section_ids: Collection[str],
    submissions: Mapping[str, replies.Submission],
    now: datetime,
) -> StudentAccess:
    unavailable, terms = [], []
    group_ids = [group for group, members in contents.group_members.items() if student in members]

    def overrides_of(assignment: replies.Assignment) -> list[replies.Override]:
        return [
            each for each in assignment.overrides or () if _applies(each, student, section_ids, group_ids)
        ]

    def is_assigned(assignment: replies.Assignment) -> bool:
        # Canvas keeps a submission, if only an empty one, for exactly those who are assigned the work.
        return assignment.id in submissions or not (
            assignment.is_restricted or any(each.unassign_item for each in overrides_of(assignment))
        )

    for key, quiz in contents.quizzes.items():
        overrides = overrides_of(quiz.assignment)
        own = _own_terms(quiz, overrides, submissions.get(key), now)
        terms.append(own)
        # Whether they have met a module's requirements takes a request for each student. An attempt shows it.
        may_be_locked = quiz.gate.is_hidden or (quiz.gate.has_requirements and not own.attempts_used)
        # Plans follow the course's own dates by themselves. Those of one student must show up as a change.
        has_own_dates = bool(overrides or quiz.gate.unlock_at)
        is_shut = has_own_dates and Terms(own.opens_at, own.closes_at).forbids(now, 0)
        if not is_assigned(quiz.assignment) or may_be_locked or is_shut or quiz.is_supervised:
            unavailable.append(key)
    taken = {own.assessment for own in terms if own.attempts_used}
    unavailable += [
        key for key, later_quizzes in gated_material(contents).items() if taken.isdisjoint(later_quizzes)
    ]
    excused = tuple(
        key
        for key, assignment in contents.assignments.items()
        if (submissions[key].excused if key in submissions else not is_assigned(assignment))
    )
    due_dates = tuple(
        (key, due_at)
        for key, assignment in contents.assignments.items()
        if key not in contents.quizzes
        and (overrides := overrides_of(assignment))
        and (due_at := _own_date(assignment, overrides, "due_at", max))
    )
    return StudentAccess(tuple(unavailable), tuple(terms), practice=(), excused=excused, due_dates=due_dates)


def _applies(
    override: replies.Override, student: str, section_ids: Collection[str], group_ids: Collection[str]
) -> bool:
    return (
        student in (override.student_ids or ())
        or override.course_section_id in section_ids
        or override.group_id in group_ids
        or bool(override.course_id)
    )


def _own_terms(
    quiz: Quiz, overrides: Sequence[replies.Override], submission: replies.Submission | None, now: datetime
) -> OwnTerms:
    versions = [each for each in submission.submission_history if each] if submission else []
    counts: list[replies.Submission | replies.QuizVersion] = [submission, *versions] if submission else []
    started = max((each.attempt for each in counts), default=0)
    finished = max((each.attempt for each in counts if each.submitted_at), default=0)
    extra = max((each.extra_attempts for each in counts), default=0)
    attempts = quiz.attempts and quiz.attempts + extra
    openings = _own_date(quiz.assignment, overrides, "unlock_at", min), quiz.gate.unlock_at
    is_posted = bool(finished and submission and (submission.posted_at or submission.score is None))
    return OwnTerms(
        quiz.assignment.id,
        opens_at=max(filter(None, openings), default=None),
        due_at=_own_date(quiz.assignment, overrides, "due_at", max),
        closes_at=_own_date(quiz.assignment, overrides, "lock_at", max),
        attempts=attempts,
        attempts_used=started,
        has_unfinished_attempt=started > finished,
        can_review=is_posted and _shows_answers(quiz, attempts is not None and finished >= attempts, now),
    )


def _own_date(
    assignment: replies.Assignment,
    overrides: Sequence[replies.Override],
    name: str,
    most_lenient: Callable[[list[datetime]], datetime],
) -> datetime | None:
    """Choose a date as Canvas does: the student's own override, or else the most lenient of their others."""
    setting = [each for each in overrides if name in each.model_fields_set]
    chosen: Sequence[replies.Dates] = (
        [each for each in setting if each.student_ids] or setting or [assignment]
    )
    dates = [getattr(each, name) for each in chosen]
    return None if None in dates else most_lenient(dates)


def _shows_answers(quiz: Quiz, has_used_all_attempts: bool, now: datetime) -> bool:
    if not (classic := quiz.classic):
        return not (quiz.new and quiz.new.restricts_results)
    only_at_last = (
        classic.hide_results == "until_after_last_attempt" or classic.show_correct_answers_last_attempt
    )
    return (
        classic.show_correct_answers
        and classic.hide_results != "always"
        and not classic.one_time_results
        and (has_used_all_attempts or not only_at_last)
        and not Terms(classic.show_correct_answers_at, classic.hide_correct_answers_at).forbids(now, 0)
    )
