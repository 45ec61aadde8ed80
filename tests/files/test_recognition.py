"""Telling what a file is, asking where that is in doubt, and what an awkward file costs."""

import gzip
import io
import tracemalloc
import zipfile

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from services.core.errors import InputError, TooLargeError
from services.core.uploads import Member
from services.files.choices import ChoiceNeededError, Choices
from services.files.known_course import KnownCourse
from services.files.reading import read_file
from services.flows.students.answer_logs import read_log

CLASS = KnownCourse(
    members=[Member("1", "Ida Oak"), Member("2", "Raj Elm"), Member("3", "Sam Fir"), Member("4", "Sam Fir")]
)
NEW_COURSE = KnownCourse()


@pytest.fixture
def read(tmp_path):
    def read(content, kind=None, course=NEW_COURSE, **choices):
        (path := tmp_path / "file.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, kind, Choices(**choices), course)

    return read


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def saved(workbook):
    workbook.save(data := io.BytesIO())
    return data.getvalue()


def omitted(upload):
    return [(each.count, list(each.examples), each.unmatched) for each in upload.left_out]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"%PDF-1.7\nstudent\n7", "is a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is an image"),
        (b"\xff\xd8\xff\xe0\0", "is an image"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"old Excel workbook \(.xls\)"),
        (
            zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": ""}),
            r"\(.ods\)",
        ),
        (zipped({"roster.csv": "student\n7"}), "compressed archive"),
        (gzip.compress(b"student\n7", mtime=0), "compressed archive"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "word processor"),
        (zipped({"[Content_Types].xml": "x" * 99})[:60], "damaged or incomplete"),
        (b"<!DOCTYPE html><html>", "web page"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_we_cannot_read_is_named_as_what_it_is(read, tmp_path, content, named):
    for kind in (None, "roster", "moodle-questions", "case", "moodle-log"):
        with pytest.raises(InputError, match=named):
            read(content, kind)
    with pytest.raises(InputError, match=named):
        read_log(tmp_path / "file.csv")


@pytest.mark.parametrize(
    ("kind", "text"),
    [("roster", "student,name\n7,Zoë"), ("case", '{"CFDocument": {"title": "Zoë"}}')],
)
def test_another_encoding_is_refused_without_garbling(read, kind, text):
    with pytest.raises(InputError, match=r"not UTF-8 text.* save .*UTF-8") as refusal:
        read(text.encode("cp1252"), kind)
    assert "Zo" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("student,question,correct,time,note\n7,1,1,2025-02-01,", "answers"),
        ("Student;Name\n7;Ida", "roster"),
        ("question,concept\n1,a", "questions"),
        ("concept,name\na,A", "concepts"),
        ("<?xml version='1.0'?><quiz/>", "moodle-questions"),
        ('{"CFDocument": {"title": "T"}}', "case"),
    ],
)
def test_a_file_shows_its_kind(read, text, kind):
    assert read(text).kind == kind
    with pytest.raises(ChoiceNeededError, match=f"Import it as {kind}") as asked:
        read(text, "links")
    assert (asked.value.option, [each.value for each in asked.value.answers]) == ("kind", [kind])


def test_a_table_that_lacks_a_column_is_not_taken_for_a_simpler_kind(read):
    with pytest.raises(InputError, match="lacks the columns 'type', 'time'"):
        read("student,action,when\n7,page,2025-02-01", "activity")
    with pytest.raises(ChoiceNeededError, match="Say which it is"):
        read("student,question,correct\n7,1,1")


def test_a_date_in_doubt_is_a_question_with_answers_that_settle_it(read):
    text = "student,type,time\n7,page,01/02/2025"
    with pytest.raises(ChoiceNeededError, match="--date-order") as asked:
        read(text)
    assert "--" not in asked.value.question
    months = [read(text, date_order=each.value).activity[0].time.month for each in asked.value.answers]
    assert (asked.value.option, months) == ("date_order", [2, 1])


@pytest.mark.parametrize(
    "text",
    [
        "student,count\n-,(clicks)\n7,3\nTotal,3",
        "| student | count |\n|:--|--:|\n| 7 | 3 |\n| Totals | |",
    ],
)
def test_rows_of_units_and_totals_are_counted_and_left_out(read, text):
    upload = read(text, "roster")
    assert ([each.id for each in upload.roster], upload.rows, upload.skipped_rows) == (["7"], 3, 2)
    assert [each.id for each in read("concept,name\nMean,\nTotal,", "concepts").concepts] == ["Mean", "Total"]


def test_names_in_the_student_column_are_matched_or_reported(read):
    text = 'Student,result\nida oak,pass\n"Elm, Raj",fail\nSam Fir,pass\nNo Body,pass\n9,fail'
    upload = read(text, "roster", CLASS)
    assert [(each.id, each.result) for each in upload.roster] == [("1", "pass"), ("2", "fail"), ("9", "fail")]
    assert omitted(upload) == [(2, ["Sam Fir", "No Body"], True)]


def test_names_become_ids_only_when_that_is_asked_for(read):
    text = "student\nIda Oak\njdoe"
    with pytest.raises(ChoiceNeededError, match="--unmatched add"):
        read(text, "roster")
    assert [each.id for each in read(text, "roster", unmatched="skip").roster] == ["jdoe"]
    assert [each.id for each in read(text, "roster", unmatched="add").roster] == ["Ida Oak", "jdoe"]
    assert len(read(text, "roster", KnownCourse(members=[Member("Raj Elm")])).roster) == 2


def test_questions_that_nothing_could_match_are_counted(read):
    question = "<question type='essay'><name><text>{}</text></name></question>"
    category = "<question type='category'><category><text>Acids</text></category></question>"
    upload = read(f"<quiz>{category}{''.join(map(question.format, ['A', 'B', 'A', '']))}</quiz>")
    assert (upload.rows, upload.question_map) == (4, [("B", "Acids")])
    assert omitted(upload) == [(1, ["question 4"], False), (2, ["A"], False)]


def test_descriptions_of_concepts_are_read(read):
    assert read("concept,description\na,Adds up\nb,").concept_descriptions == {"a": "Adds up"}
    outcomes = (
        "vendor_guid,object_type,title,description\ncanvas_outcome:3,outcome,Cells,<p>Parts of cells</p>"
    )
    assert read(outcomes).concept_descriptions == {"3": "Parts of cells"}


def formatted_to_the_last_column():
    workbook = Workbook()
    for row in ["student", *range(1000)]:
        workbook.active.append([row])
    for row in range(1, 1002):
        workbook.active.cell(row, 2**14).font = Font(bold=True)
    workbook.active["C5"] = "A note beside the table"
    return saved(workbook)


@pytest.mark.parametrize(
    "make",
    [formatted_to_the_last_column, lambda: "student" + "," * 20_000 + "".join(f"\n{n}" for n in range(1000))],
)
def test_empty_columns_take_no_memory(read, make):
    content = make()
    tracemalloc.start()
    try:
        students, peak = len(read(content, "roster").roster), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert students == 1000
    assert peak < 10 * 2**20  # a cell for each column would take over 120 MiB


def test_a_file_that_is_nearly_all_empty_is_refused(read):
    with zipfile.ZipFile(io.BytesIO(saved(Workbook()))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = b"<worksheet><sheetData>" + b"<row/>" * 10**6 + b"</sheetData></worksheet>"
    wide = "student," + ",".join(f"c{n}" for n in range(9000)) + "\n7" * 9000
    for content in (zipped(parts), wide):
        with pytest.raises(TooLargeError, match="nearly all empty"):
            read(content, "roster")
