"""The `canvasapi` client reads the stand-in Canvas as it would a real one, and finds what Recourse finds."""

import pytest
from canvasapi import Canvas
from canvasapi.exceptions import InvalidAccessToken, RateLimitExceeded, Unauthorized

from tests.support.canvas import THROTTLED
from tests.support.canvas_site import ADA, BO

pytestmark = pytest.mark.filterwarnings("ignore:Canvas may respond unexpectedly")


def test_an_independent_client_reads_the_same_marks(canvas_site, service):
    canvas, course = canvas_site.canvas, canvas_site.course
    canvas.most_per_page = 1
    fixed, pool = course.add_bank("Halves", 2), course.add_bank("Thirds", 3)
    quiz = course.add_quiz("Week 1", fixed, draws=(pool, 1))
    course.add_new_quiz("Week 2", ["choice"])
    course.add_module("Start", quiz)
    course.take(quiz, ADA, [True, False, False], drawn=pool[:1])
    course.take(quiz, BO, [False, False, True], drawn=pool[2:])
    canvas_site.connect()

    theirs = Canvas(canvas.url, canvas.token)
    [listed] = [course for account in theirs.get_accounts() for course in account.get_courses()]
    read = theirs.get_course(listed.id, include=["term"])
    [classic], marks = read.get_quizzes(), set()
    for student in read.get_multiple_submissions(
        student_ids=["all"], grouped=True, include=["submission_history"]
    ):
        [submission] = [each for each in student.submissions if each.assignment_id == classic.assignment_id]
        [attempt] = submission.submission_history
        shown = classic.get_questions(
            quiz_submission_id=attempt["id"], quiz_submission_attempt=attempt["attempt"]
        )
        entry_of = {each.id: f"entry-{each.assessment_question_id}" for each in shown}
        marks |= {
            (student.user_id, entry_of[it["question_id"]], it["correct"]) for it in attempt["submission_data"]
        }
    assert len(marks) == 6
    assert marks == {(user, key, right) for user in (ADA, BO) for key, _, right in canvas_site.history(user)}
    assert {(each.name,) for each in read.get_assignments()} == set(
        service.sql("SELECT name FROM assessments")
    )
    assert {(each.user["name"],) for each in read.get_enrollments()} == set(
        service.sql("SELECT name FROM people")
    )
    assert [each.title for each in read.get_new_quizzes()] == ["Week 2"]
    assert [each.name for each in (*read.get_sections(), *read.get_modules())] == [
        "Monday",
        "Friday",
        "Start",
    ]


def test_an_independent_client_knows_the_refusals(canvas):
    with pytest.raises(InvalidAccessToken):
        Canvas(canvas.url, "expired").get_course(2)
    canvas.forbidden = ["courses"]
    with pytest.raises(Unauthorized):
        Canvas(canvas.url, canvas.token).get_course(2)
    canvas.mishap = lambda: THROTTLED
    with pytest.raises(RateLimitExceeded):
        Canvas(canvas.url, canvas.token).get_course(2)
