"""Files that Moodle, Canvas and standards bodies export."""

import pytest

from services.core.errors import InputError
from services.core.learning import Link
from services.local.moodle import answered
from tests.support.inbound import at, counts, deliver, history, outcome_result, stored, syllabus

BANK = """<?xml version="1.0" encoding="UTF-8"?>
<quiz>
<!-- question: 0  -->
<question type="category"><category><text>$course$/top/Default for DB/SQL/In//out</text></category></question>
<!-- question: 11  -->
<question type="truefalse"><name><text>Outer join</text></name>
  <tags><tag><text>joins</text></tag></tags><coursetags><tag><text>nulls</text></tag></coursetags></question>
<!-- question: 12  -->
<question type="essay"><name><text>Explain</text></name></question>
<!-- question: 13  -->
<question type="essay"><name><text>Explain</text></name></question>
<!-- question: 14  -->
<question type="description"><name><text>Read this</text></name></question>
</quiz>"""
GRADES = """\ufeff"Last name","First name","Email address",State,"Started on",Completed,Grade/3.00,"Q. 1 /1.00","Q. 2 /2.00"
Ash,Ann,ann@lms.test,Finished,"3 March 2025  8:50 AM","3 March 2025  9:00 AM",2.50,1.00,1.50
Birch,Bob,bob@lms.test,Finished,"3 March 2025  8:50 AM","3 March 2025  9:10 AM","Not yet graded",-,"Requires grading"
Cedar,Cy,cy@lms.test,"In progress","3 March 2025  8:50 AM",-,-,-,-
"Overall average",,,,,,2.50,1.00,1.50
"""  # noqa: E501


@pytest.fixture
def source(service):
    return service.add_source()


@pytest.fixture
def upload(service, source, tmp_path):
    def upload(kind, content, *options):
        path = tmp_path / getattr(content, "name", "file")
        path.write_bytes(content.encode() if isinstance(content, str) else content.read_bytes())
        return service.run("import", kind, path, "--source", "lms", "--course", 2, *options)

    return upload


def named(question, name):
    statement = answered(2, 7, question, False, at(question))
    statement["object"]["definition"]["name"] = {"en": name}
    return statement


def bank_in(path, description=""):
    return BANK.replace(
        "Default for DB/SQL/In//out</text></category>",
        f"{path}</text></category><info><text>{description}</text></info>",
    )


def test_a_questions_concept_is_its_category_unless_tags_are_asked_for(upload):
    assert upload("moodle-questions", BANK)["rows"] == 3
    assert syllabus().questions == dict.fromkeys(("11", "12", "13"), ("SQL/In/out",))
    assert syllabus().concepts == ("SQL", "SQL/In/out")
    assert syllabus().links == (Link("SQL", "SQL/In/out", "related"),)
    upload("moodle-questions", BANK, "--concepts-from", "tags")
    assert syllabus().questions["11"] == ("joins", "nulls")
    upload("moodle-questions", BANK, "--concepts-from", "categories")
    assert syllabus().questions["11"] == ("SQL/In/out",)


def test_a_bank_with_no_categories_goes_by_the_tags_that_are_not_difficulties(upload):
    bank = bank_in("Default for DB").replace("nulls", "Easy")
    assert upload("moodle-questions", bank)["skipped_rows"] == 2
    assert (syllabus().concepts, syllabus().questions) == (("joins",), {"11": ("joins",)})
    upload("moodle-questions", bank, "--concepts-from", "tags")
    assert syllabus().questions == {"11": ("Easy", "joins")}


@pytest.mark.parametrize(
    ("path", "description", "concepts"),
    [
        ("Standard für DB", "", ()),
        ("Par défaut pour DB/Jointures", "", ("Jointures",)),
        ("DB のデフォルト", "", ()),
        ("Chaguo-msingi kwa DB 1", "Kategoria ya maswali katika muktadha 'DB 1'.", ()),
        ("Standard form", "", ("Standard form",)),
        ("Harder joins", "More on 'joins'.", ("Harder joins",)),
    ],
)
def test_a_default_category_is_no_concept_in_any_language(upload, path, description, concepts):
    upload("moodle-questions", bank_in(path, description), "--concepts-from", "categories")
    assert syllabus().concepts == concepts


@pytest.mark.parametrize("bank_first", [False, True])
def test_an_edited_question_is_known_by_a_name_that_only_it_has(service, source, upload, bank_first):
    steps = [
        lambda: deliver(service, source, [named(21, "Outer join"), named(22, "Explain")]),
        lambda: upload("moodle-questions", BANK),
    ]
    for step in steps[::-1] if bank_first else steps:
        step()
    assert history(service, "7") == [("11", ("SQL/In/out",), False), ("22", ("quiz:1",), False)]
    assert counts(service, "unmapped_answers") == (1,)


def test_a_grades_export_marks_what_events_left_unmarked_and_doubles_nothing(service, source, upload):
    sent = [answered(2, 7, 11, True, at(0.5)), answered(2, 7, 12, True, at(0.5)) | {"result": {}}]
    deliver(service, source, [each | {"actor": each["actor"] | {"name": "Ann Ash"}} for each in sent])
    with pytest.raises(InputError, match="there are 2 columns"):
        upload("moodle-grades", GRADES, "--quiz", 1, "--questions", "11")
    with pytest.raises(InputError, match="line 3, column 'first name': 'Bob Birch' is not exactly one"):
        upload("moodle-grades", GRADES, "--quiz", 1, "--questions", "11,12")

    service.import_rows("roster", [{"student": 8, "alias": "bob@lms.test"}])
    upload("moodle-grades", GRADES, "--quiz", 1, "--questions", "11,12")
    assert sorted(history(service, "7")) == [("11", ("quiz:1",), True), ("12", ("quiz:1",), False)]
    assert history(service, "8") == [("11", ("quiz:1",), False)]
    assert stored(service)["scores"] == [("2", "7", "1", 2.5, 3, at(0), None)]
    assert service.run("doctor")["sources"][0]["courses"][0]["quizzes"][0]["usable_share"] == 1


def test_canvass_own_export_needs_no_outcome_events(service, source, upload):
    upload(
        "canvas-outcomes",
        "vendor_guid;object_type;title;parent_guids;workflow_state;ratings\n"
        "canvas_outcome_group:1;group;Biology;;active\n"
        "canvas_outcome:30;outcome;Cells;canvas_outcome_group:1;active;3;Good;1;Poor\n"
        "canvas_outcome:31;outcome;Old;;deleted\n",
    )
    deliver(service, source, outcome_result(0, False))
    assert history(service, "uuid-ann") == [(None, ("30",), False)]
    assert syllabus().concepts == ("30", "canvas_outcome_group:1")


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("moodle-questions", "<quiz>\n<question></quiz>", "line 2, column 12"),
        ("moodle-questions", "<html/>", "not Moodle question XML"),
        ("case", '{"CFDocument": {"title": "T"},\n "CFItems": [}', "line 2 column 14"),
        ("case", "[]", "no CFDocument"),
        ("case", '{"CFDocument": {"title": "T"}, "CFItems": [{}]}', "item 1 of CFItems"),
        ("moodle-competencies", "a,b,c\n1,2,3", "header lacks"),
        ("canvas-outcomes", "vendor_guid,object_type,title\na,rubric,A", "line 2, column 'object_type'"),
    ],
)
def test_a_bad_export_names_its_fault(upload, kind, content, message):
    with pytest.raises(InputError, match=message):
        upload(kind, content)


@pytest.mark.parametrize(
    ("kind", "name", "concepts", "prerequisites", "related", "questions"),
    [
        ("moodle-questions", "moodle-question-xml/export_category.xml", 1, 0, 0, 1),
        ("moodle-questions", "moodle-question-xml/multichoice.xml", 1, 0, 0, 1),
        ("moodle-questions", "moodle-question-xml/nested_categories_with_questions.xml", 4, 0, 3, 5),
        ("questions", "moodle-question-xml/truefalse.xml", 1, 0, 0, 2),
        ("moodle-competencies", "moodle-competency-csv/example-14-columns.csv", 64, 0, 101, 0),
        ("moodle-competencies", "moodle-competency-csv/example-2016-12-columns.csv", 209, 0, 203, 0),
        ("canvas-outcomes", "canvas-outcomes-csv/demo.csv", 3, 0, 3, 0),
        ("canvas-outcomes", "canvas-outcomes-csv/docs-sample.csv", 3, 0, 3, 0),
        ("case", "case/EmptyExternalFramework.json", 0, 0, 0, 0),
        ("case", "case/SequenceNumberFramework.json", 2, 0, 0, 0),
        ("case", "case/SmartLevelFramework.json", 14, 0, 12, 0),
        ("concepts", "case/Utf8TestFramework.json", 1, 0, 0, 0),
        ("case", "case/what-standards-could-be.json", 16, 2, 14, 0),
    ],
)
def test_the_publishers_samples(upload, data_dir, kind, name, concepts, prerequisites, related, questions):
    upload(kind, data_dir / "lms" / name)
    found = syllabus()
    kinds = [link.kind for link in found.links]
    assert (len(found.concepts), len(found.questions)) == (concepts, questions)
    assert (kinds.count("prerequisite"), kinds.count("related")) == (prerequisites, related)
