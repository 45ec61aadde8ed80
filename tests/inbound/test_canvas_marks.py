"""What is fetched from Canvas: marks, questions and concepts, each counted once."""

import pytest

from services.lms.canvas import new_quizzes, replies
from services.lms.canvas.work import verdict_of
from tests.support.canvas_course import ESSAY, SHARD, ago
from tests.support.canvas_site import ADA, BO, key_of
from tests.support.inbound import outcome_result, stored


def scores(service):
    statement = """
        SELECT DISTINCT ON (1, 2) p.key, a.name, score FROM scores JOIN assessments a ON a.id = assessment_id
        JOIN enrolments e ON e.id = enrolment_id JOIN people p ON p.id = person_id
        ORDER BY 1, 2, occurred_at DESC
    """
    return service.sql(statement)


def test_retakes_regrades_essays_and_deleted_attempts_are_followed(canvas_site, service):
    course = canvas_site.course
    halves, [essay] = course.add_bank("Halves", 2), course.add_bank("Writing", 1, ESSAY)
    quiz = course.add_quiz("Week 1", [*halves, essay])
    course.take(quiz, ADA, [True, False, None], at=ago(days=3))
    canvas_site.connect()
    assert canvas_site.history() == [
        (key_of(halves[0]), ("Halves",), True),
        (key_of(halves[1]), ("Halves",), False),
    ]
    assert scores(service) == [("7", "Week 1", None)]

    course.mark(quiz, ADA, 1, 2, 1.0)  # the essay
    course.mark(quiz, ADA, 1, 1, 1.0)  # a second right answer
    canvas_site.poll()
    assert canvas_site.marks() == [True, True, True]

    course.take(
        quiz, ADA, [False, False, False]
    )  # the quiz keeps the highest, so no outcome result tells of it
    canvas_site.poll()
    assert canvas_site.marks() == [True, True, True, False, False, False]
    assert scores(service) == [("7", "Week 1", 3)]

    del quiz.versions[ADA][0]
    canvas_site.next_day()
    assert canvas_site.marks() == [True, True, True]
    kept = b"".join(bytes(body) for (body,) in service.sql("SELECT body FROM events"))
    assert b"student wrote" not in kept
    assert b"secret key" not in kept


@pytest.mark.parametrize(
    ("correct", "points", "possible", "verdict"),
    [
        ("partial", 0.5, 1, False),
        ("defined", 0.5, 1, False),
        ("defined", 1, None, None),
        ("undefined", 0, 1, None),
        (True, 0, 1, False),  # marked down by hand
        (True, 1, 2, True),  # the question was given more points afterwards
        (False, 0, 0, False),
        (True, 0, 0, True),
    ],
)
def test_only_full_marks_are_right(correct, points, possible, verdict):
    assert (
        verdict_of(replies.QuestionMark(question_id=1, correct=correct, points=points), possible) is verdict
    )


def test_draws_are_known_as_their_banks_questions_in_few_requests(canvas_site):
    canvas, course = canvas_site.canvas, canvas_site.course
    pool = course.add_bank("Thirds", 4)
    quiz, fixed = course.add_quiz("Week 1", draws=(pool, 2)), course.add_quiz("Revision", pool[:1])
    for user in range(20, 40):
        course.enrol(user)
        course.take(quiz, user, [True, False], drawn=pool[user % 2 :][:2], at=ago(days=2))
    course.take(fixed, 20, [False])
    canvas_site.connect()
    first, second = ((key_of(each), ("Thirds",)) for each in pool[:2])
    assert canvas_site.history(20) == [(*first, True), (*second, False), (*first, False)]
    assert sum("quiz_submission_id" in call for call in canvas.calls) == 2
    assert canvas_site.reach().assessment_for(key_of(pool[3])) == quiz.key  # which nobody has drawn yet


def test_nothing_counts_twice_beside_events_and_files_or_on_replay(canvas_site, service):
    course, halves = canvas_site.course, canvas_site.course.add_bank("Halves", 2)
    aligned = f"assessment_question_bank_{halves[0]['assessment_question_bank_id']}"
    course.outcomes = [{"id": 30, "title": "Halving", "vendor_guid": "math.1", "alignments": [aligned]}]
    quiz = course.add_quiz("Week 1", halves)
    of_quiz = {
        "associated_asset_type": "Quizzes::Quiz",
        "associated_asset_id": str(SHARD + quiz.record["id"]),
    }
    course.take(quiz, ADA, [True, False], at=ago(days=1))
    rubric = outcome_result(1, True, user="uuid-7", result=2)
    canvas_site.send(outcome_result(0, False, user="uuid-7", **of_quiz), rubric)
    service.sql("UPDATE answers SET quiz = NULL")  # as the first release stored them
    row = {"student": ADA, "correct": False, "time": ago(days=1), "assessment": quiz.key}
    from_file = [row | {"question": each["id"]} for each in quiz.questions]
    service.import_rows("answers", from_file)
    canvas_site.connect()
    expected = [(None, ("math.1",), True), *((key_of(it), ("math.1",), it is halves[0]) for it in halves)]
    assert canvas_site.history() == expected

    course.take(quiz, ADA, [True, True])
    graded = {"assignment_id": quiz.key, "student_id": str(SHARD + ADA), "score": 2, "points_possible": 2}
    canvas_site.send(course.quiz_submitted(quiz, ADA), course.event("grade_change", ADA, **graded))
    canvas_site.send(
        outcome_result(9, True, attempt=2, user="uuid-7", assessed_at=ago(minutes=-1), **of_quiz)
    )
    service.import_rows("answers", from_file)
    assert canvas_site.marks() == [True, True, False, True, True]
    assert service.sql("SELECT count(*) FROM activity") == [(2,)]
    assert service.sql("SELECT key FROM questions ORDER BY key") == [(key_of(each),) for each in halves]

    before, [events] = stored(service), service.sql("SELECT count(*) FROM events")
    canvas_site.next_day()
    assert service.sql("SELECT count(*) FROM events") == [events]
    service.sql("INSERT INTO pending_events SELECT true, event_id, 0, true FROM interpretations")
    canvas_site.take_in()
    assert stored(service) == before


def test_a_new_quizs_reports_add_up_and_their_store_never_gets_the_token(canvas_site, service):
    canvas, course = canvas_site.canvas, canvas_site.course
    quiz, canvas.report_checks = course.add_new_quiz("Week 2", ["choice", "numeric", "essay"]), 1
    course.take(quiz, ADA, [True, False, None], at=ago(days=1))
    canvas_site.connect()
    assert canvas_site.marks() == []
    canvas_site.poll()
    assert canvas_site.marks() == [True, False]

    canvas.report_checks = 0
    course.take(quiz, ADA, [True, True, True])
    canvas_site.send(course.event("submission_created", ADA))
    assert len(canvas.jobs) == 1  # a burst of hand-ins shares the next report
    canvas_site.next_minutes()
    assert canvas_site.marks() == [True, False, True, True, True]
    question = canvas_site.history()[0][0]
    assert service.sql("SELECT text FROM questions WHERE key = :key", key=question) == [("Week 2, item 1?",)]
    assert canvas_site.reach().assessment_for(question) == quiz.key
    assert [headers.get("Authorization") for headers in canvas.store_calls] == [None, None]


def test_an_item_that_cannot_be_told_apart_gets_no_text_and_only_a_sure_verdict():
    listed = [
        {"id": key, "points_possible": points, "entry": {"item_body": key, "interaction_type_slug": "choice"}}
        for key, points in (("1", 1), ("2", 2))
    ]
    responses = [
        {"item_id": key, "item_type": "choice", "score": score} for key, score in (("8", 1), ("9", 0))
    ]
    rows = [replies.ReportRow(student_data={"id": 7, "submitted_at": ago()}, item_responses=responses)]
    candidates = new_quizzes.match_items(
        rows, [replies.NewQuizItem(**each) for each in listed], shuffles=True
    )
    assert [wording.text for _, wording, _ in new_quizzes.describe_items(candidates)] == [None, None]
    [attempt] = new_quizzes.attempt_snapshots("5", rows, candidates)
    assert [answer.correct for _, answer in attempt.answers] == [None, False]


def test_a_practice_quiz_is_read_from_its_report(canvas_site):
    canvas, course = canvas_site.canvas, canvas_site.course
    halves, pool, essays = (
        course.add_bank("Halves", 1),
        course.add_bank("Thirds", 2),
        course.add_bank("W", 1, ESSAY),
    )
    quiz = course.add_quiz("Try it", [*halves, *essays], draws=(pool, 1), practice=True)
    course.take(quiz, ADA, [False, None, True], drawn=pool[1:], at=ago(days=1))
    canvas_site.connect()
    assert canvas_site.history() == [
        (key_of(halves[0]), ("Halves",), False),
        (key_of(pool[1]), ("Thirds",), True),
    ]
    assert canvas_site.reach(BO).assessment_for(key_of(halves[0])) == quiz.key
    canvas_site.next_minutes()
    assert len(canvas.store_calls) == 1  # the report is the same one
    course.take(quiz, ADA, [True, None, False], drawn=pool[:1])
    canvas_site.next_minutes()
    assert canvas_site.marks() == [False, True, True, False]

    quiz.assignment = course.add_assignment("Try it", quiz_id=quiz.record["id"])
    quiz.record |= {"quiz_type": "assignment", "assignment_id": quiz.assignment["id"]}
    canvas_site.poll()
    assert canvas_site.marks() == [False, True, True, False]


def test_missing_and_excused_work_has_no_score(canvas_site, service):
    course = canvas_site.course
    essay, paper = course.add_assignment("Essay"), course.add_assignment("On paper")
    course.submission(essay, ADA).update(
        score=0, missing=True, graded_at=ago(days=1), workflow_state="graded"
    )
    course.submission(essay, BO).update(score=4, excused=True, graded_at=ago(days=1), workflow_state="graded")
    course.submission(paper, BO).update(score=8, graded_at=ago(days=1), workflow_state="graded")
    canvas_site.connect()
    assert scores(service) == [("8", "On paper", 8)]
