"""An LMS's exports beside its events: whichever comes first, nothing counts twice."""

import pytest

from tests.files.test_exports import CANVAS_GRADEBOOK, LOG, MOODLE_GRADEBOOK
from tests.support.canvas_course import ago
from tests.support.canvas_site import ADA, key_of
from tests.support.inbound import stored


@pytest.fixture
def upload(service, tmp_path):
    def upload(kind, text, *options, source="lms", course=2):
        (tmp_path / "file.csv").write_text(text)
        return service.run(
            "import", kind, tmp_path / "file.csv", "--source", source, "--course", course, *options
        )

    return upload


def scores(service):
    return [row[1:5] for row in stored(service)["scores"]]


def test_moodles_log_gives_the_ids_that_its_gradebook_lacks(service, upload):
    service.add_source()
    for _again in range(2):
        upload("moodle-log", LOG)
        upload("scores", MOODLE_GRADEBOOK, "--out-of", "10,20")
    assert scores(service) == [("7", "1", 5, 10), ("7", "11", 15, 20), ("8", "1", 7.5, 10)]
    assert [row[1] for row in stored(service)["enrolments"]] == ["7", "8"]
    assert len(stored(service)["activity"]) == 3


def test_a_canvas_gradebook_imported_again_corrects_its_marks(service, upload):
    service.add_source(kind="canvas")
    upload("canvas-gradebook", CANVAS_GRADEBOOK)
    upload("canvas-gradebook", CANVAS_GRADEBOOK.replace("15.50", "18.00"))
    assert scores(service) == [("41", "31", 18, 20), ("42", "32", 2, 3)]
    assert service.sql("SELECT name FROM assessments ORDER BY key") == [("Essay (draft)",), ("Week 1",)]


@pytest.mark.parametrize("report_first", [False, True])
def test_a_student_analysis_and_a_fetch_from_canvas_give_one_answer(
    canvas_site, service, upload, report_first
):
    course, ended = canvas_site.course, ago(days=1)
    [question] = course.add_bank("Halves", 1)
    quiz = course.add_quiz("Week 1", [question])
    course.take(quiz, ADA, [False], at=ended)
    header = f"name,id,section,submitted,{quiz.questions[0]['id']}: Half?,1.0,n correct,n incorrect,score"
    steps = [
        canvas_site.connect,
        lambda: upload("canvas-quiz", f"{header}\nAda,{ADA},A,{ended},3,0,0,1,0", "--quiz", quiz.key),
    ]
    for step in steps[::-1] if report_first else steps:
        step()
    assert canvas_site.history() == [(key_of(question), ("Halves",), False)]
    assert len({row[:2] for row in scores(service)}) == 1
