"""Answer logs as researchers have them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.core.errors import InputError
from services.core.hand_ins import find_hand_ins
from services.flows.students.answer_logs import read_log

# One student gets question 1 (concept 4) wrong, and then question 2 (concepts 5 and 6) right.
FORMS = {
    "assistments": "order_id,user_id,problem_id,correct,skill_id,skill_name\n"
    "33022709,7,2,1,6,Area\n33022537,7,1,0,4,Sets\n33022709,7,2,1,5,\n33022709,7,2,1,5,\n",
    "collapsed, with part marks": "user_id;problem_id;skill_id;correct\n7;1;4.0;0,5\n7;2;5_6;1\n",
    "no times": "student,question,concept,correct\n7,1,4,0\n7,2,6,1\n7,2,5,1\n",
    "datashop": "Anon Student Id\tProblem Name\tFirst Transaction Time\tFirst Attempt\tKC(Default)\n"
    "7\t2\t2005-09-09 12:25:00.0\tcorrect\t5~~6\n7\t1\t2005-09-09 12:24:49.0\thint\t4\n",
    "pykt with tabs": "uid\tquestions\tconcepts\tresponses\n7\t1,2\t4,5_6\t0,1\n",
    "pykt with semicolons": "\ufeffuid;questions;concepts;responses;is_repeat\n7;1,2,2;4,5,6;0,1,1;0,0,1\n",
    "four lines, from a spreadsheet": "0, 7,,\n1, 2,,\n4, 5_6,,\n0, 1,,\n",
    "four lines": "0,7\n1,2,\n4,5_6,\n0,1,\n",
}


@pytest.fixture
def read(tmp_path):
    def reader(text, **options):
        (tmp_path / "log.txt").write_text(text)
        return read_log(tmp_path / "log.txt", **options)

    return reader


def marks(log):
    return {student: [answer[:3] for answer in history] for student, history in log.histories.items()}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_history(read, form):
    log = read(FORMS[form])
    assert marks(log) == {"7": [("1", ("4",), False), ("2", ("5", "6"), True)]}
    assert log.syllabus.questions == {"1": ("4",), "2": ("5", "6")}


def test_three_lines_a_student_are_numbered(read):
    assert marks(read("2\n4,4\n0,1\n1\n5\n1\n")) == {
        "1": [(None, ("4",), False), (None, ("4",), True)],
        "2": [(None, ("5",), True)],
    }


def test_a_second_try_is_not_taken_for_a_second_concept(read):
    assert read("student,question,skill,correct\n7,1,4,0\n7,1,4,0\n").summary()["answers"] == 2
    assert read("student,question,correct,time\n7,1,0,5\n7,1,0,5\n").summary()["answers"] == 2


def test_tries_on_one_day_keep_their_number_and_order(read):
    rows = [f"7,1,{skill},{mark},2025-03-01" for mark in (1, 0, 0) for skill in "ab"]
    log = read("\n".join(["student,question,skill,correct,time", *rows]))
    assert marks(log) == {"7": [("1", ("a", "b"), mark) for mark in (True, False, False)]}


def test_only_numbers_are_split_at_underscores(read):
    assert read("student,skill,correct\n7,unit_3_1,1\n").syllabus.concepts == ("unit_3_1",)


@pytest.mark.parametrize(
    ("heading", "first", "second", "columns", "order"),
    [
        ("time", "31", "4", {"time": ""}, "ab"),
        ("time", "31", "4", {"time": "time"}, "ba"),
        ("time", "4", "31", {}, "ab"),
        ("time", "1700000031", "1700000004", {}, "ba"),
        ("time,timestamp", "31,1", "4,2", {}, "ab"),
        ("answered_at", "2025-03-02", "2025-03-01", {"time": "answered_at"}, "ba"),
    ],
)
def test_the_order_comes_from_a_time_that_is_sure(read, heading, first, second, columns, order):
    log = read(f"student,question,correct,{heading}\n7,a,0,{first}\n7,b,1,{second}\n", columns=columns)
    assert "".join(answer.question for answer in log.histories["7"]) == order


def test_an_answer_with_no_concept_is_counted_and_left_out(read):
    log = read("user_id,problem_id,skill_id,correct\n7,1,4,0\n7,2,NA,0\n8,3,,1\n")
    assert (log.unmapped_answers, list(log.histories)) == (2, ["7"])


def test_a_question_map_overrules_the_logs_concepts(read, tmp_path):
    (tmp_path / "map.csv").write_text("question,concept\n2,sets\n")
    assert marks(read(FORMS["no times"], questions=tmp_path / "map.csv")) == {"7": [("2", ("sets",), True)]}


def test_stated_columns_win_and_are_reported(read):
    log = read(
        "Pupil,student,topic,ok\n7,yes,sets,1\n",
        columns={"student": "Pupil", "concept": "topic", "correct": "ok"},
    )
    assert marks(log) == {"7": [(None, ("sets",), True)]}
    assert log.summary()["columns"] == {"student": "pupil", "concept": "topic", "correct": "ok"}


@pytest.mark.parametrize("heading", ["timestamp", "time"])
def test_equal_times_keep_the_order_of_the_rows(read, heading):
    rows = ["7,9,a,0,0", "7,3,a,1,0", "7,9,b,0,0", "7,5,a,0,0", "7,3,a,0,0"]
    log = read("\n".join([f"student,question,skill,correct,{heading}", *rows]))
    expected = [("9", ("a", "b"), False), ("3", ("a",), True), ("5", ("a",), False), ("3", ("a",), False)]
    assert marks(log) == {"7": expected}


@pytest.mark.parametrize(
    ("times", "is_hand_in"),
    [
        (("0", "0"), False),
        (("3", "4"), False),
        (("2025-03-01", "2025-03-02"), False),
        (("2025-03-01 09:00", "2025-03-01 09:00"), False),
        (("2025-03-01 09:00", "2025-03-01 09:07"), True),
    ],
)
def test_only_a_real_moment_makes_a_hand_in_whose_order_the_planner_ignores(read, times, is_hand_in):
    rows = [f"{student},{question},1,{time}" for student, time in enumerate(times) for question in "ba"]
    history = read("\n".join(["student,question,correct,timestamp", *rows])).histories["0"]
    assert ([each.question for each in history], any(find_hand_ins(history))) == (["b", "a"], is_hand_in)


def test_each_step_of_a_problem_is_a_question(read, tmp_path):
    text = (
        "Anon Student Id,Problem Name,Step Name,First Transaction Time,First Attempt,"
        "KC (Geometry),KC (Single-KC)\n"
        "7,p,x = 2,2025-03-01 10:00,correct,a,all\n7,p,y,2025-03-01 10:00,correct,b,all\n"
    )
    assert marks(read(text)) == {"7": [("p/x = 2", ("a",), True), ("p/y", ("b",), True)]}
    (tmp_path / "map.csv").write_text("question,concept\np,whole\np/y,own\n")
    mapped = read(text, questions=tmp_path / "map.csv")
    assert [answer.concepts for answer in mapped.histories["7"]] == [("whole",), ("own",)]


def test_transactions_have_a_column_for_each_concept_and_rows_that_are_no_answers(read):
    rows = ["7,09:00,p,s,HINT,a,b", "7,09:01,p,,,,", "7,09:02,p,s,STUDY,a,", "7,09:03,p,s,CORRECT,,b"]
    header = "Anon Student Id,Time,Problem Name,Step Name,Outcome,KC (Default),KC (Default)"
    log = read("\n".join([header, *rows]).replace(",09", ",2025-03-01 09"))
    assert marks(log) == {"7": [("p/s", ("a", "b"), False), ("p/s", ("b",), True)]}
    assert log.summary()["skipped_rows"] == 2


def test_a_lecture_is_counted_and_left_out(read):
    log = read("user_id,item_id,answered_correctly\n7,1,1\n7,900,-1\n")
    assert (marks(log), log.skipped_rows) == ({"7": [("1", ("1",), True)]}, 1)


@given(st.permutations(["7,1,4,0,10", "7,2,5,1,9", "7,2,6,1,9", "7,3,4,1,11", "8,1,4,1,100"]))
def test_with_times_the_order_of_rows_does_not_matter(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    path.write_text("\n".join(["student,question,concept,correct,timestamp", *rows]))
    assert [answer.question for answer in read_log(path).histories["7"]] == ["2", "1", "3"]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("pupil,question,correct\n7,1,0\n", {}, "lacks the column 'student'. .* --column student=NAME"),
        ("student,correct\n7,0\n", {}, "neither a 'question' nor a 'concept'"),
        ("student,question,correct\n7,1,0\n", {"time": "when"}, "lacks the column 'time'"),
        ("student,question,correct\n7,1,0\n", {"skill": "question"}, "--column takes student, "),
        ("student,question,correct\n7,1,2\n", {}, "line 2, column 'correct'"),
        ("student,question,first_attempt,score\n7,1,1,0\n", {}, "--column correct=NAME"),
        ("student,question,correct,time\n7,1,0,31\n7,2,0,4\n", {}, "does 'time' give the order"),
        ("student,question,correct,answered_at\n7,1,0,2025-03-01\n", {}, "does 'answered_at' give"),
        ("student,question,correct\n7,1,1\n7,2,-1\n", {}, "-1 could be a wrong answer or no answer"),
        ("student,question,outcome\n7,1,1\n", {}, "--column correct=NAME"),
        ("student,question,correct,KC (A),KC (B)\n7,1,1,x,y\n", {}, "several models of its concepts"),
        ("2\n4,4\n0,1\n1\n5\n", {}, "line 4: the last student lacks"),
        ("2\n4,4\n0\n", {}, "line 1: its lists differ"),
    ],
)
def test_a_mistake_is_named(read, text, columns, message):
    with pytest.raises(InputError, match=message):
        read(text, columns=columns)
