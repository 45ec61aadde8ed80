"""Tables as people save them."""

import re
from datetime import UTC, date, datetime

import pytest
from openpyxl import Workbook

from services.core.errors import InputError, TooLargeError
from services.files import file_types
from services.files.cells import Times
from services.files.kinds import read_kind

# For each kind, a clean file and the same data as a German spreadsheet user might type it.
SAMPLES = {
    "concepts": ('concept,name\n007,"Keys, foreign"\n7,Joins', "Name;Concept\nKeys, foreign;007\nJoins;7"),
    "links": ("from,to,kind\na,b,prerequisite\nb,c,related", "From;To;Kind\na;b;\nb;c;Related"),
    "questions": ("question,concept\n1,a\n1,b", "Question;Concept\n1;a\n1;b\n1;a"),
    "answers": (
        "student,question,correct,time\n007,1,1,2025-02-01T14:05:00Z\n7,1,0,2025-02-03T00:00:00Z",
        "Student;Question;Correct;Time\n007;1;TRUE;01.02.2025 14:05\n7;1;No;3.2.25",
    ),
    "activity": (
        "student,type,time,count\n7,forum,2025-02-01,1200\n7,quiz,2025-02-01,1",
        "Student;Type;Time;Count\n7;Forum;1 Feb 2025;1.200\n7;QUIZ;February 1, 2025;",
    ),
    "scores": (
        "student,assessment,score,max,time,due\n7,a,7.5,1000,2025-02-01,2025-02-13",
        "Student;Assessment;Score;Max;Time;Due\n7;a;7,5;1.000;01/02/2025;13/02/2025",
    ),
    "roster": (
        "student,name,role,left,result\n7,Zoë,student,2025-02-01,withdrawn\n8,,teacher,,",
        "Student;Name;Role;Left;Result\n7;Zoe\u0308;Learner;2025/02/01;Withdrawn\n8;;Instructor;n/a;-",
    ),
    "course": (
        "start,end,timezone\n2025-02-01,2025-06-30,America/New_York",
        "Start;End;Timezone\n2/1/2025;6/30/2025;america/new york",
    ),
}
SAVINGS = {
    "as typed": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(";", "\t"),
    "spaces": lambda text: " " + text.replace(";", " ; ").replace("\n", " \n "),
    "quoted with spaces": lambda text: '"' + text.replace(";", '" ; "').replace("\n", '"\n"') + '"',
    "title and empty rows": lambda text: (
        'sep=;\n"Term 1" export;;\n\n' + text.replace("\n", "\n;;\n\n") + "\n;\n"
    ),
    "empty columns": lambda text: ";" + text.replace("\n", ";;\n;") + ";;;",
    "copied with its fence": lambda text: f"```csv\n{text}\n```",
    "full-width digits": lambda text: text.translate({code: code + 0xFEE0 for code in b"0123456789"}),
    "two files joined": lambda text: text.replace("\n", "\n" + text.partition("\n")[0] + "\n", 1),
}


@pytest.fixture
def read(tmp_path):
    def read(kind, content, **times):
        path = tmp_path / "file.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        upload = read_kind(kind, path, Times(**times))
        upload.rows = None
        return upload

    return read


@pytest.mark.parametrize("kind", SAMPLES)
def test_every_kind_reads_the_same_however_it_was_saved(read, tmp_path, kind):
    clean, typed = SAMPLES[kind]
    for name, save in SAVINGS.items():
        assert read(kind, save(typed)) == read(kind, clean), name

    workbook = Workbook()
    workbook.active.append(["Notes come first"])
    sheet = workbook.create_sheet()
    for line in ["A title", "", *typed.splitlines()]:
        sheet.append(line.split(";"))
    workbook.save(tmp_path / "book.xlsx")
    assert read(kind, (tmp_path / "book.xlsx").read_bytes()) == read(kind, clean)


def test_a_workbooks_numbers_dates_and_truths_are_read_as_shown(tmp_path):
    workbook = Workbook()
    workbook.active.append(["student", "question", "correct", "time"])
    workbook.active.append([21070000000123, "007", True, datetime(2025, 2, 1, 14, 5)])  # noqa: DTZ001
    workbook.active.append([7, 1.5, 0, date(2025, 2, 3)])
    workbook.active["A3"].number_format = "0000"
    workbook.save(tmp_path / "book.xlsx")
    assert [row[:4] for row in read_kind("answers", tmp_path / "book.xlsx").answers] == [
        ("21070000000123", datetime(2025, 2, 1, 14, 5, tzinfo=UTC), "007", True),
        ("0007", datetime(2025, 2, 3, tzinfo=UTC), "1.5", False),
    ]


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("2025-02-01T14:05:00+01:00", {}),
        ("2025-02-01 13:05:00 UTC", {"zone": "Asia/Tokyo"}),
        ("Sat, 1 Feb 2025 15:05:00 GMT+0200", {}),
        ('"Saturday, 1 February 2025, 2:05 PM"', {"zone": "Europe/Berlin"}),
        ("2/1/25 8:05 am", {"zone": "America/New_York", "order": "mdy"}),
        ("01-02-2025 13:05", {"order": "dmy"}),
        ("1738415100", {"zone": "Asia/Tokyo"}),
        ("1.2.2025 15.05", {"zone": "Europe/Helsinki"}),
        ("2025-02-01 13.05.00", {}),
        ("1738415100000", {}),
        ("202502011305", {}),
        ("20250201140500", {"zone": "Europe/Berlin"}),
        ("01 02 2025 13:05", {"order": "dmy"}),
        ("45689,5451388889", {}),
    ],
)
def test_spellings_of_one_moment(read, text, times):
    (row,) = read("activity", f"student;type;time\n7;page;{text}", **times).activity
    assert row.time == datetime(2025, 2, 1, 13, 5, tzinfo=UTC)


HEADER = "student;assessment;score;max;time\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            HEADER + "7;a;1;2;01/02/2025",
            "line 2, column 'time': '01/02/2025' could be day first or month first",
        ),
        (
            HEADER + "7;a;1;2;13/02/2025\n7;b;1;2;02/13/2025",
            "line 2, column 'time': '13/02/2025' could be day",
        ),
        (HEADER + "7;a;1;2;March 2025", "lacks a day"),
        (HEADER + "7;a;1;2;12", "line 2, column 'time'"),
        *(
            (HEADER + f"7;a;1;2;{digits}", f"'{digits}' is not a date or time")
            for digits in ("310320251405", "2025033114", "250331", "202513311405", "123456789")
        ),
        (HEADER + "7;a;1;2;01 02 2025", "could be day first or month first"),
        (
            HEADER + "7;a;1;2;2025-02-01\n1.007;a;1;2;2025-02-01",
            "'1.007' is an id that was saved with a thousands",
        ),
        (HEADER + "-;a;1;2;2025-02-01", "holds a dash, and no id"),
        (HEADER + "7.0;a;1;2;2025-02-01", "saved as a decimal"),
        (HEADER + "7;a;1;2;2025-02-30", "is not a date"),
        (HEADER + "7;a;1;2;1 Feb 2025 14:05 IST", "abbreviation"),
        (HEADER + "7;a;1.250;2000;2025-02-01", "column 'score': '1.250' could be thousands or a decimal"),
        (HEADER + "7;a;inf;2;2025-02-01", "'inf' is not a number"),
        (HEADER + "7;a;1;0;2025-02-01", "column 'max': '0' is not above 0"),
        (
            HEADER + "7;a;1;2;2025-02-01\n\n7;a;2;2;2025-02-01",
            "line 4, column 'score': it contradicts line 2",
        ),
        (HEADER + ";a;1;2;2025-02-01", "line 2, column 'student': the cell is empty"),
        (HEADER + "#N/A;a;1;2;2025-02-01", "'#N/A' is a formula's error"),
        (HEADER + "2,107E+16;a;1;2;2025-02-01", "a spreadsheet has rounded"),
        (HEADER + "7;a\0;1;2;2025-02-01", "line 2, column 'assessment'"),
        (HEADER + '7;"a;1;2;2025-02-01\n8;a;1;2;2025-02-01', "line 2: a quote is not closed"),
        (HEADER.replace(";", ",") + "7,a,1,5,2,2025-02-01", "line 2, column 6: the row has more cells"),
        ("note;" + HEADER + '"two\nlines";7;a;1;2;2025-02-01\n;7;b;x;2;2025-02-01', "line 4, column 'score'"),
        ("Marks\nstudent;assessment;score;when\n", "line 2: the header lacks the columns 'max', 'time'"),
        ("time;" + HEADER, "column 'time' appears twice"),
        ("", "line 1: the header lacks"),
        ((HEADER + "Zoë;a;1;2;2025-02-01").encode("cp1252"), "save the file as CSV UTF-8"),
        (HEADER.encode("utf-16"), "save the file as CSV UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read("scores", content)


def test_unmarked_work_is_skipped_and_counted(read):
    upload = read("scores", HEADER + "7;a;;2;2025-02-01\n8;a;N/A;2;2025-02-01\n9;a;0;2;2025-02-01")
    assert ([row.student for row in upload.scores], upload.skipped_rows) == (["9"], 2)


def test_a_misspelt_optional_column_is_reported(read):
    assert read("roster", "student,rol\n7,teacher").ignored_columns == ["rol"]


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(file_types.MAX_FILE_BYTES + 1)
    with pytest.raises(TooLargeError, match="512 MiB"):
        read_kind("roster", tmp_path / "huge.csv")
