"""Moodle's log and gradebook, and Canvas's gradebook and Student Analysis report, as they are downloaded."""

# ruff: noqa: E501
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from services.core.errors import InputError
from services.core.readings import Assessment
from services.core.uploads import Member, StoredScore
from services.files.choices import ChoiceNeededError, Choices
from services.files.known_course import KnownCourse
from services.files.reading import read_file

LOG = """\ufeffTime,"User full name","Affected user","Event context",Component,"Event name",Description,Origin,"IP address"
"3/03/25, 09:30:00","Tess Ash",-,"Course: Sums",Logs,"Log report viewed","The user with id '5' viewed the log report for the course with id '2'.",web,192.0.2.1
"3/03/25, 09:29:00","Tess Ash",-,"Course: Sums",System,"Course viewed","The user with id '5' viewed the course with id '2'.",web,192.0.2.1
"3/03/25, 09:20:00","Tess Ash as Ida Oak",-,"Page: Notes",Page,"Course module viewed","The user with id '7' viewed the 'page' activity with course module id '12'.",web,192.0.2.1
"3/03/25, 09:10:05","Ida Oak",-,"Assignment: Essay",Assignment,"The status of the submission has been viewed.","The user with id '7' has viewed the submission status page for the assignment with course module id '11'.",web,192.0.2.2
"3/03/25, 09:10:05","Ida Oak",-,"Assignment: Essay",Assignment,"A submission has been submitted.","The user with id '7' has submitted the submission with id '1' for the assignment with course module id '11'.",web,192.0.2.2
"3/03/25, 09:00:01",-,"Raj Elm","Course: Sums",System,"User graded","The user with id '-1' updated the grade with id '4' for the user with id '8' for the grade item with id '3'.",web,192.0.2.3
"3/03/25, 09:00:00","Raj Elm","Raj Elm","Quiz: Week 1: sums",Quiz,"Quiz attempt viewed","The user with id '8' has viewed page '1' of the attempt with id '1' belonging to the user with id '8' for the quiz with course module id '1'.",web,192.0.2.3
"3/03/25, 09:00:00","Raj Elm","Raj Elm","Quiz: Week 1: sums",Quiz,"Quiz attempt started","The user with id '8' has started the attempt with id '1' for the quiz with course module id '1'.",web,192.0.2.3
"2/03/25, 23:59:00","Raj Elm",-,"Course: Sums",System,"Course viewed","The user with id '8' viewed the course with id '2'.",web,192.0.2.3
"""
MOODLE_GRADEBOOK = """"First name","Last name","ID number",Institution,Department,"Email address","Quiz: Week 1: sums (Real)","Assignment: Essay (Real)","Assignment: Poster (Real)","Course total (Real)","Last downloaded from this course"
Ida,Oak,,,,ida@lms.test,5.00,15.00,1.00,21.00,1741600000
Raj,Elm,,,,raj@lms.test,7.50,-,-,7.50,1741600000
Cy,Fir,,,,cy@lms.test,1.00,-,-,1.00,1741600000
"""
CANVAS_GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,Notes,Essay (draft) (31),Week 1 (32),Survey (33),Current Score (2025)
,,,,,,Manual Posting,,,
    Points Possible,,,,,,20.00,3.00,0.00,(read only)
"Oak, Ida",41,S1,ioak,A,Keen,15.50,EX,0.00,77.50
"Elm, Raj",42,,relm,A and B,,B+,2.00,,66.67
"Student, Test",49,,0a1b,A,,20.00,,,100
"""
CLASSIC_QUIZ = """name,id,sis_id,section,section_id,section_sis_id,submitted,attempt,"101: What is 2 + 2?",1.0,102: Explain.,2.0,103: Name?,0.0,104: Drawn at random,1.0,n correct,n incorrect,score
Ida Oak,41,S1,A,1,,2025-03-03 09:00:07 UTC,1,5,0.0,Because,0.0,Ida,0.0,,,2,1,0.0
Raj Elm,42,,A,1,,2025-03-03 09:05:00 UTC,1,3,0.0,It adds,2.0,Raj,0.0,x,0.5,3,1,2.5
Raj Elm,42,,A,1,,2025-03-03 10:00:00 UTC,2,4,1.0,,0.0,Raj,0.0,,,2,1,1.0
"""
NEW_QUIZ = """Name,ID,SISID,SectionIDs,SectionNames,SectionSISIDs,Submitted,ElapsedTime,Attempt,ItemID,ItemType,Pick one,EarnedPoints,Status,ItemID,ItemType,Explain,EarnedPoints,Status,NumberOfCorrect,NumberOfIncorrect,NoResponse,PointsPossible,OverallScore
Ida Oak,41,,1,A,,2025-03-03 09:00:00 UTC,00:01:00,1,5,choice,B,1.0,Graded,6,essay,<p>So</p>,0.0,Not Graded,1,0,0,3.0,1.0
Raj Elm,42,,1,A,,2025-03-03 09:05:00 UTC,00:01:00,1,5,choice,A,0.0,Graded,6,essay,<p>Thus</p>,2.0,Graded,1,1,0,3.0,2.0
"""
MONDAY = datetime(2025, 3, 3, 9, tzinfo=UTC)
NEW_COURSE = KnownCourse("2")
MOODLE = KnownCourse(
    "2",
    members=[Member("7", "Ida Oak"), Member("8", "R. Elm", aliases=("raj@lms.test",))],
    assessments={
        "1": Assessment("1", "Week 1: sums"),
        "11": Assessment("11", "Essay", due_at=MONDAY + timedelta(1)),
    },
    load_scores=lambda: [StoredScore("7", MONDAY, "1", 5, 10, from_lms=True)],
)


@pytest.fixture
def read(tmp_path):
    def read(text, course=NEW_COURSE, kind=None, name="file.csv", **choices):
        (tmp_path / name).write_text(text)
        return read_file(tmp_path / name, kind, Choices(**choices), course)

    return read


def omitted(upload):
    return {example: each.count for each in upload.left_out for example in each.examples[:1]}


@pytest.mark.parametrize(
    "headings",
    [LOG.partition("\n")[0], "Zeit,Name,Betroffen,Kontext,Komponente,Ereignis,Beschreibung,Herkunft,IP"],
)
def test_a_moodle_log_gives_students_activity_under_the_ids_and_types_of_events(read, headings):
    upload = read(headings + "\n" + LOG.partition("\n")[2], kind="activity")
    assert sorted(upload.activity) == [
        ("7", MONDAY + timedelta(seconds=605), "assign", 1),
        ("8", datetime(2025, 3, 2, 23, 59, tzinfo=UTC), "navigation", 1),
        ("8", MONDAY, "quiz", 1),
    ]
    assert [each[:2] for each in upload.roster] == [("7", "Ida Oak"), ("8", "Raj Elm")]
    assert [each[:2] for each in upload.assessments] == [("11", "Essay"), ("1", "Week 1: sums")]
    assert (upload.kind, omitted(upload)) == ("moodle-log", {"Log report viewed": 3, "Tess Ash": 2})


def test_the_log_of_another_course_or_lms_is_refused(read):
    with pytest.raises(InputError, match="another course, whose id is 2"):
        read(LOG, KnownCourse("3", members=[Member("90")]))
    with pytest.raises(InputError, match="this course is in another LMS"):
        read(LOG, KnownCourse(export_kinds=["canvas-outcomes"]))


def test_a_moodle_gradebook_asks_for_the_full_marks_that_events_have_not_given(read):
    with pytest.raises(ChoiceNeededError, match="full marks of “Essay”"):
        read(MOODLE_GRADEBOOK, MOODLE)
    upload = read(MOODLE_GRADEBOOK, MOODLE, out_of=["20"])
    assert upload.scores == [("8", MONDAY, "1", 7.5, 10), ("7", MONDAY + timedelta(1), "11", 15, 20)]
    assert omitted(upload) == {"Cy Fir": 1, "Assignment: Poster": 1, "Week 1: sums": 1}
    assert [each.unmatched for each in upload.left_out] == [True, True, False]


def test_percentages_need_no_full_marks(read):
    text = '"First name":"Last name":"Assignment: Essay (Real)":"Assignment: Essay (Percentage)"\nIda:Oak:15,00:75,00 %'
    assert [row[2:] for row in read(text, MOODLE).scores] == [("11", 75, 100)]
    earlier = StoredScore("7", MONDAY, "11", 15, 20, from_lms=False)
    assert read(text, replace(MOODLE, load_scores=lambda: [earlier])).scores == [earlier[:5]]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (StoredScore("7", MONDAY, "1", 4, 10, True), [MONDAY + timedelta(milliseconds=1)]),
        (StoredScore("7", MONDAY, "1", None, 10, True), [MONDAY + timedelta(milliseconds=1)]),
        (StoredScore("7", MONDAY, "1", 4, 10, False), [MONDAY]),
        (StoredScore("7", MONDAY + timedelta(30), "1", 4, 10, True), []),
    ],
)
def test_a_gradebook_corrects_an_earlier_mark_and_gives_way_to_a_later_one(read, stored, expected):
    course = replace(MOODLE, assessments={"1": MOODLE.assessments["1"]}, load_scores=lambda: [stored])
    assert [
        row.time for row in read(MOODLE_GRADEBOOK, course, out_of=["10"]).scores if row.student == "7"
    ] == expected


def test_a_canvas_gradebook_goes_by_the_ids_of_users_and_assignments(read):
    upload = read(CANVAS_GRADEBOOK, KnownCourse(ends_on=date(2025, 3, 3)), "scores")
    noon = MONDAY.replace(hour=12)
    assert upload.scores == [("41", noon, "31", 15.5, 20), ("42", noon, "32", 2, 3)]
    assert [each[:2] for each in upload.roster] == [("41", "Ida Oak"), ("42", "Raj Elm")]
    assert [each[:2] for each in upload.assessments] == [("31", "Essay (draft)"), ("32", "Week 1")]
    assert omitted(upload) == {"line 2": 2, "line 6": 1, "Survey": 1, "B+": 1}
    named = read(CANVAS_GRADEBOOK, name="2025-03-03T0859_Grades-Sums.csv")
    assert {row.time for row in named.scores} == {MONDAY}


def test_a_canvas_gradebook_as_a_roster_gives_only_its_students(read):
    upload = read(CANVAS_GRADEBOOK, kind="roster")
    assert [(each.id, each.sections) for each in upload.roster] == [("41", ("A",)), ("42", ("A", "B"))]
    assert not upload.scores


def test_a_student_analysis_gives_each_attempts_answers_but_no_unmarked_essay(read):
    upload = read(CLASSIC_QUIZ, quiz="32")
    assert [(row.student, row.question, row.correct, row.response) for row in upload.answers] == [
        ("41", "101", False, "5"),
        ("42", "101", False, "3"),
        ("42", "102", True, "It adds"),
        ("42", "104", False, "x"),
        ("42", "101", True, "4"),
        ("42", "102", False, None),
    ]
    assert upload.answers[0].time == MONDAY + timedelta(seconds=7)
    assert [row[2:] for row in upload.scores] == [("32", 2.5, 4), ("32", 1, 3)]
    assert upload.question_texts["101"] == "What is 2 + 2?"
    assert omitted(upload) == {"Name?": 1, "Explain.": 1}


def test_the_quiz_of_a_student_analysis_is_found_or_asked_for(read):
    course = KnownCourse(assessments={"32": Assessment("32", "Week 1")})
    with pytest.raises(ChoiceNeededError, match="--quiz") as asked:
        read(CLASSIC_QUIZ, course)
    assert [each.value for each in asked.value.answers] == ["32", "-"]
    assert read(CLASSIC_QUIZ, course, quiz="-").answers[0].quiz is None
    assert read(CLASSIC_QUIZ, course, name="Week 1 Quiz Student Analysis Report.csv").answers[0].quiz == "32"
    assert read(CLASSIC_QUIZ, replace(course, assessments_of={"102": ["32"]})).answers[0].quiz == "32"


def test_a_new_quiz_needs_full_marks_unless_its_totals_prove_them(read):
    marks = [(row.student, row.question, row.correct) for row in read(NEW_QUIZ, quiz="32").answers]
    assert marks == [("41", "item-5", True), ("42", "item-5", False), ("42", "item-6", True)]
    harder = NEW_QUIZ.replace(",3.0,", ",5.0,")
    with pytest.raises(ChoiceNeededError, match="--out-of"):
        read(harder, quiz="32")
    assert not read(harder, quiz="32", out_of=["1", "4"]).answers[-1].correct


def test_a_grades_report_leaves_out_strangers_once_that_is_agreed(read):
    report = 'Last name,First name,Completed,"Q. 1 /1.00"\nOak,Ida,2025-03-03,1.00\nFir,Cy,2025-03-03,0.00'
    answers = {}
    for option, answer in (("quiz", "1"), ("questions", ["9"]), ("unmatched", "skip")):
        with pytest.raises(ChoiceNeededError) as asked:
            read(report, MOODLE, **answers)
        assert asked.value.option == option
        answers[option] = answer
    upload = read(report, MOODLE, **answers)
    assert ([row.student for row in upload.answers], omitted(upload)) == (["7"], {"Cy Fir": 1})
