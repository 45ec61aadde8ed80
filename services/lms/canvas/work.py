"""A student's submissions in a Canvas course, as marks for questions and as scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from services.core.fetching import FetchedSnapshot, KnownMember
from services.core.readings import Activity, Answered, Scored
from services.core.snapshots import SnapshotKind
from services.events.canvas import quiz_key
from services.lms.canvas import replies
from services.lms.canvas.access import access_of
from services.lms.canvas.contents import TICK, Contents
from services.lms.canvas.members import is_before_events
from services.lms.canvas.questions import question_and_points
from services.lms.canvas.state import CourseState, QuizContents

UNMARKED = "undefined"
WAITS_FOR_MARKING = "pending_review"
ROUNDING = 0.005  # Canvas keeps points to two places


def finished_attempts(submission: replies.Submission) -> list[replies.QuizVersion]:
    """List the latest version of each attempt at a Classic Quiz that has been handed in."""
    latest: dict[int, replies.QuizVersion] = {}
    for each in submission.submission_history:  # the newest comes first, should none have a number
        if each and each.submission_data is not None and each.submitted_at:
            latest[each.attempt] = max(latest.get(each.attempt, each), each, key=lambda it: it.version)
    return [each for _, each in sorted(latest.items())]


def has_full_marks(points: float, possible: float) -> bool:
    return points >= possible - ROUNDING


def verdict_of(mark: replies.QuestionMark, possible: float | None) -> bool | None:
    """Say whether an answer is fully right.

    A teacher's mark changes `points` and leaves `correct`, and `possible` may have been edited since.
    """
    if mark.correct == UNMARKED:
        return None
    if mark.points is None or not possible:
        return {True: True, False: False, "partial": False}.get(mark.correct)
    return has_full_marks(mark.points, possible) or (mark.correct is True and mark.points > 0)


def in_turn(answers: Iterable[tuple[datetime, Answered]]) -> tuple[tuple[datetime, Answered], ...]:
    """Keep the answers to a question that one attempt drew twice apart, by a microsecond."""
    placed: dict[tuple[datetime, str | None], Answered] = {}
    for time, answer in answers:
        while (time, answer.question) in placed:
            time += TICK
        placed[time, answer.question] = answer
    return tuple((time, answer) for (time, _), answer in placed.items())


def student_snapshots(
    work: replies.StudentWork, member: KnownMember, contents: Contents, state: CourseState, now: datetime
) -> Iterator[FetchedSnapshot]:
    student = work.user_id
    submissions = {
        each.assignment_id: each
        for each in sorted(work.submissions, key=lambda each: each.assignment_id)
        if each.assignment_id in contents.assignments
    }
    hand_ins = []
    for key, submission in submissions.items():
        quiz = contents.quizzes.get(key)
        if quiz and quiz.classic and quiz.classic.id in state.quizzes:
            yield _graded_attempts(student, submission, quiz.classic, state.quizzes[quiz.classic.id])
        times = {
            submission.submitted_at,
            *(each.submitted_at for each in submission.submission_history if each),
        }
        activity = Activity("quiz" if quiz else "assign")
        hand_ins += [(time, activity) for time in times if time and is_before_events(member, time)]
    yield FetchedSnapshot(SnapshotKind.ACTIVITY, "hand-ins", student, activity=tuple(sorted(set(hand_ins))))
    yield _gradebook(student, submissions.values(), contents)
    access = access_of(contents, student, member.section_ids, submissions, now)
    yield FetchedSnapshot(SnapshotKind.ACCESS, "", student, details=access)


def attempts_snapshot(
    student: str, assessment: str, attempts: Sequence[replies.QuizVersion], quiz_id: str, known: QuizContents
) -> FetchedSnapshot:
    """Give all of a student's attempts at a quiz as one thing, so that one which is gone is dropped.

    It goes by the quiz's own id, which stays when a practice quiz becomes a graded one.
    """
    answers = []
    for attempt in attempts:
        for mark in attempt.marks:
            question, possible = question_and_points(known, mark.question_id)
            answer = Answered(question, verdict_of(mark, possible), attempt=attempt.attempt, quiz=assessment)
            answers += [(attempt.submitted_at, answer)] if attempt.submitted_at else []
    outranks = (assessment, quiz_key(quiz_id)) if answers else ()  # outcome results name the quiz itself
    return FetchedSnapshot(
        SnapshotKind.ATTEMPT, quiz_id, student, outranks=outranks, answers=in_turn(answers)
    )


def _graded_attempts(
    student: str, submission: replies.Submission, quiz: replies.ClassicQuiz, known: QuizContents
) -> FetchedSnapshot:
    key, attempts = submission.assignment_id, finished_attempts(submission)
    scores = {
        each.submitted_at: score
        for each in attempts
        if each.submitted_at and not submission.excused and (score := _score(key, each, quiz.points_possible))
    }
    return replace(attempts_snapshot(student, key, attempts, quiz.id, known), scores=tuple(scores.items()))


def _gradebook(
    student: str, submissions: Iterable[replies.Submission], contents: Contents
) -> FetchedSnapshot:
    keys, scores = [], []
    for submission in submissions:
        if not (time := submission.submitted_at or submission.graded_at):
            continue
        key = submission.assignment_id
        keys.append(key)
        # A late policy gives missing work a mark, which must not make it look handed in.
        is_in = submission.submitted_at or (submission.score is not None and not submission.missing)
        score = _score(key, submission, contents.assignments[key].points_possible)
        if is_in and score and not submission.excused:
            scores.append((time + TICK, score))  # just after its attempt's, since the latest score stands
    return FetchedSnapshot(SnapshotKind.GRADES, "", student, outranks=tuple(keys), scores=tuple(scores))


def _score(key: str, work: replies.Submission | replies.QuizVersion, possible: float | None) -> Scored | None:
    if not possible or possible < 0:
        return None
    is_marked = work.score is not None and work.workflow_state != WAITS_FOR_MARKING
    return Scored(key, max(work.score or 0, 0) if is_marked else None, possible)
