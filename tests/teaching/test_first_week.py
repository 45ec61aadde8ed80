"""A teacher with no history: every page says what is missing, and what to do."""

from tests.support.course import STRUGGLE, answers, set_up
from tests.support.lms import LEARNER
from tests.support.pages import Page, teacher_page, upload


def test_before_any_answer_no_page_claims_that_all_is_well(service):
    service.add_source()
    service.import_rows("roster", [{"student": 7}])
    today = teacher_page(service)
    assert "to practise" not in today.text and "No marked answers" in today.text
    assert "0 plans" not in today.follow("set the course up").text
    assert {page.status for page in today.crawl().values()} == {200}


def test_today_says_how_many_answers_count_under_their_quiz(service):
    source = service.add_source()
    set_up(service, mapped=False)
    service.post(source, answers(7, STRUGGLE))
    service.import_rows("questions", [{"question": 30, "concept": "pow"}])
    service.settle()
    today = teacher_page(service)
    assert "For 5 of 7 answers the quiz stands in" in today.text
    assert "5 of 6 questions have no concept" in today.follow("Map those questions").text


def test_staff_are_taken_off_the_list_and_can_be_put_back(service, today):
    students = today.follow("Ada").press("Not a student")
    service.settle()
    assert "Ada" not in students.text and service.items("plans") == []
    assert "Not counted" not in students.follow("Set-up").press("Count as a student").text
    service.settle()
    assert "Stuck on" in students.follow("Today").text


def test_only_the_courses_own_people_can_be_marked(service, today):
    set_up(service, course="3")
    other = teacher_page(service, course="3")
    url, _ = today.follow("Ada").form("Not a student")
    assert service.http.post(url.replace(today.url, other.url)).status_code == 404


def test_moodles_roster_does_not_make_staff_students_again(service, lms):
    lms.register()
    lms.trust_tool_keys()
    lms.members = [{"user_id": "8", "roles": [LEARNER], "name": "Tutor Tom"}]
    home = Page.open(service.http, lms.launch().headers["Location"])
    service.settle()
    home.follow("Students").follow("Tutor Tom").press("Not a student")
    service.run("lti", "roster", "--source", "lms", "--course", "2")
    assert "Tutor Tom" not in home.follow("Students").text


def test_a_role_that_the_next_roster_would_undo_is_not_changed(service, lms):
    lms.register("openedx", "--match-by", "email")
    lms.trust_tool_keys()
    lms.members = [{"user_id": "8", "email": "tom@uni.test", "roles": [LEARNER], "name": "Tom"}]
    home = Page.open(service.http, lms.launch().headers["Location"])
    service.settle()
    assert "change it in the LMS" in home.follow("Students").follow("Tom").press("Not a student").text


def test_the_class_list_comes_back_with_final_results(service, today):
    uploads = today.follow("Set-up").follow("Uploads")
    assert "Moodle quiz grades" in uploads.text and "Canvas" not in uploads.text
    header, *rows = uploads.follow("class list").response.text.splitlines()
    assert (
        upload(today, "roster", "\n".join([f"{header},result", *(f"{row},pass" for row in rows)])).status
        == 200
    )
    assert service.sql("SELECT result FROM enrolments") == [("pass",)] * 3


def test_a_bank_with_no_tags_or_categories_says_that_it_mapped_nothing(today):
    bank = """<quiz>
      <question type="category"><category><text>$course$/top/Default for Maths</text></category></question>
      <!-- question: 5 --><question type="truefalse"><name><text>Sums</text></name></question>
    </quiz>"""
    assert "1 row, of which 1 had no tag or category" in upload(today, "moodle-questions", bank).text
