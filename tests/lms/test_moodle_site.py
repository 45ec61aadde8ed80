"""The plugin's own behaviour, in a running Moodle."""

import time

import httpx
import jwt
import pytest
from bs4 import BeautifulSoup

from services.lms.moodle.plugin import signing_key
from tests.support.moodle import DAY, PASSWORD, Recorder, form_fields

PEOPLE = {"Tess": "editingteacher", "Ada": "student", "Ben": "student"}
NEVER = {f"{part}{when}": 0 for part in ("attempt", "rightanswer") for when in ("open", "closed")}


@pytest.fixture
def recorder():
    with Recorder() as started:
        yield started


@pytest.fixture
def course(moodle, recorder):
    made = moodle.add_course(PEOPLE)
    moodle.connect(recorder.address, made)
    return made


def practisable(course, recorder, name):
    """The questions that a student may practise. The page and what Recourse is told must agree."""
    course.site.cron()
    told = recorder.latest("access", course.users[name])[0]["practice"]
    client = course.log_in(name)
    opens = {each for each in course.entries if client.get(course.practice_url(each)).status_code == 200}
    assert opens == {each for each, entry in course.entries.items() if entry in told}
    return opens


def open_categories(course, *names):
    teacher = course.log_in("Tess")
    address = f"/local/recourse/categories.php?course={course.id}"
    ticks = {f"open[{course.categories[name]}]": "1" for name in names}
    saved = teacher.post(address, data=form_fields(teacher.get(address), "form.mform") | ticks)
    assert f"Categories open for practice: {len(names)}." in saved.text


def test_by_default_a_student_practises_only_what_they_have_finished_with_and_may_review(course, recorder):
    course.attempt(course.add_quiz("Done", ["single", "essay", "short", "match"], attempts=1), "Ada", "wrong")
    course.attempt(course.add_quiz("Can retake", ["multiple"], attempts=2), "Ada", "wrong")
    course.attempt(course.add_quiz("Secret", ["truefalse"], attempts=1, **NEVER), "Ada", "wrong")
    course.attempt(course.add_quiz("Sitting", ["cloze"], attempts=1), "Ada", "wrong", ending="leave open")
    course.attempt(course.add_quiz("Ungraded", ["numerical"], grade=0), "Ada", "wrong")
    course.add_quiz("Hidden exam", ["short"], visible=0)
    course.add_quiz("Coming exam", ["match"], timeopen=int(time.time()) + DAY)
    assert practisable(course, recorder, "Ada") == {"single", "numerical"}
    assert practisable(course, recorder, "Ben") == set()


def test_a_further_attempt_closes_practice_again(moodle, course, recorder):
    quiz = course.add_quiz("Done", ["single"], attempts=1)
    course.attempt(quiz, "Ada", "wrong")
    moodle.do("override", quiz=quiz, user=course.users["Ada"], settings={"attempts": 2})
    assert practisable(course, recorder, "Ada") == set()
    [own] = recorder.latest("access", course.users["Ada"])[0]["quizzes"]
    assert (own["module"], own["attempts"], own["used"]) == (quiz, 2, 1)


def test_an_opened_category_gives_all_but_what_an_exam_holds_or_could_draw(moodle, course, recorder):
    course.add_quiz("Hidden exam", ["percent10"], draws=["Exam"], visible=0)
    course.add_quiz("Closed", ["percent20"], timeclose=int(time.time()) - DAY)
    extended = course.add_quiz("Extended for Ben", ["percent30"], timeclose=int(time.time()) - DAY)
    moodle.do(
        "override", quiz=extended, user=course.users["Ben"], settings={"timeclose": int(time.time()) + DAY}
    )
    open_categories(course, "Percentages", "Exam")
    assert practisable(course, recorder, "Ada") == {"percent20", "percent40"}
    assert course.log_in("Ada").get(f"/local/recourse/categories.php?course={course.id}").status_code >= 400


def test_a_quiz_that_closes_by_the_clock_is_reported(moodle, course, recorder):
    closes = int(time.time()) + 6
    course.attempt(course.add_quiz("Closing", ["single"], timeclose=closes), "Ada", "wrong")
    moodle.cron()
    time.sleep(max(0, closes + 1 - time.time()))
    assert practisable(course, recorder, "Ada") == {"single"}


def test_another_courses_question_its_exam_and_another_students_answer_are_refused(moodle, course, recorder):
    other = moodle.add_course({"Olu": "student"})
    open_categories(course, "Percentages")
    ada, ben = course.log_in("Ada"), course.log_in("Ben")
    foreign = f"/local/recourse/practice.php?course={course.id}&questions={other.entries['percent10']}"
    assert ada.get(foreign).status_code == 403
    assert "responseform" not in ada.get(other.practice_url("percent10")).text
    answered = course.practise(ada, "percent10", "20")
    assert answered.status_code == 200
    assert ben.get(answered.url).status_code == 403
    assert course.log_in("Tess").get(course.practice_url("percent10")).status_code == 403

    moodle.do(
        "quiz", course=other.id, entries=[course.entries["percent10"]], draws=[], settings={"visible": 0}
    )
    moodle.do("enrol", course=other.id, user=course.users["Ada"])
    assert ada.get(course.practice_url("percent10")).status_code == 403
    assert ben.get(course.practice_url("percent10")).status_code == 200


def test_in_a_browser_practice_is_marked_sent_without_cron_and_leads_back(moodle, course, recorder, browser):
    open_categories(course, "Fractions", "Percentages")
    page = browser.new_page(viewport={"width": 390, "height": 800})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(course.practice_url("single", "percent10"))
    page.fill("#username", course.username("Ada"))
    page.fill("#password", PASSWORD)
    page.click("#loginbtn")
    page.wait_for_function("document.querySelector('.qtext img')?.naturalWidth === 100")
    page.get_by_label("1/3").check()
    with page.expect_response("**/push.php*"):
        page.get_by_role("button", name="Check").click()
    assert "The correct answer is: 2/4" in page.inner_text(".outcome")
    page.get_by_role("link", name="Next question").click()
    page.fill(".answer input", "20")
    with page.expect_response("**/push.php*"):
        page.get_by_role("button", name="Check").click()

    sent = [each["questions"][0] for each in recorder.latest("practice", course.users["Ada"]).values()]
    assert [(each["state"], each["tries"][0]["response"]) for each in sent] == [
        ("gradedwrong", "1/3"),
        ("gradedright", "20"),
    ]
    page.route("**/moodle/lms/launch", lambda route: route.fulfill(body="Recourse"))
    with page.expect_request("**/moodle/lms/launch") as launch:
        page.get_by_role("link", name="Back to my study plan").click()
    assert launch.value.post_data.startswith("token=")
    assert errors == []
    page.close()


@pytest.mark.parametrize(
    ("name", "label", "role"), [("Tess", "Recourse", "teacher"), ("Ada", "My study plan", "student")]
)
def test_the_courses_menu_launches_with_a_signed_role(moodle, course, recorder, name, label, role):
    client = course.log_in(name)
    menu = BeautifulSoup(client.get(f"/course/view.php?id={course.id}").text, "html.parser")
    link = menu.select_one(".secondary-navigation a[href*='recourse/launch']")
    assert link.get_text(strip=True) == label
    token = form_fields(client.get(link["href"]), "#local-recourse-launch")["token"]
    claims = jwt.decode(
        token, signing_key(recorder.secret), ["HS256"], audience="recourse-launch", issuer=moodle.url
    )
    assert (claims["sub"], claims["course"], claims["role"]) == (
        str(course.users[name]),
        str(course.id),
        role,
    )


def test_a_note_arrives_once_from_its_teacher_and_only_if_signed(moodle, course, recorder):
    tess, ada, ben = (str(course.users[name]) for name in PEOPLE)

    def send(key=None, **changes):
        claims = {
            "aud": "recourse-note",
            "exp": time.time() + 60,
            "jti": course.shortname,
            "course": str(course.id),
        }
        claims |= {
            "from": tess,
            "to": ada,
            "text": "1 < 2, <b>Ada</b>\nhttps://example.edu/a?b=1&c=2.",
        } | changes
        token = jwt.encode(claims, key or signing_key(recorder.secret))
        return httpx.post(f"{moodle.url}/local/recourse/note.php", data={"token": token}, trust_env=False)

    assert send(key="another site's key" * 2).status_code == 401
    assert send(aud="recourse-launch").status_code == send(exp=time.time() - 600).status_code == 401
    assert send(**{"from": ben}).json() == {"error": "The sender does not teach this course."}
    assert send(to="1").json() == {"error": "The recipient is not enrolled in this course."}
    assert send(text=" ").status_code == 400
    assert send().raise_for_status().json() == send().json()
    [message] = moodle.do("query", sql=f"SELECT smallmessage FROM {{messages}} WHERE useridfrom = {tess}")
    shown = BeautifulSoup(message["smallmessage"], "html.parser")
    assert shown.get_text().startswith("1 < 2, <b>Ada</b>")
    assert shown.a["href"] == "https://example.edu/a?b=1&c=2"


def test_an_outage_loses_nothing_and_what_is_unchanged_is_not_sent_again(moodle, course, recorder):
    quiz = course.add_quiz("Quiz", ["single"])
    recorder.status = 503
    attempts = {name: course.attempt(quiz, name, "right") for name in ("Ada", "Ben")}
    assert "HTTP 503" in moodle.cron()
    recorder.status = 200
    moodle.cron()
    for name, attempt in attempts.items():
        assert recorder.latest("attempt", course.users[name])[attempt]["marks"] == 1
    recorder.batches.clear()
    moodle.cron("sweep")
    moodle.cron()
    assert recorder.batches == []


def test_a_batch_that_a_proxy_finds_too_large_is_halved(moodle, recorder):
    recorder.max_events = 4
    course = moodle.add_course(PEOPLE)
    moodle.connect(recorder.address, course)
    assert recorder.latest("question").keys() == {*course.entries.values()} - {course.entries["description"]}


def test_a_category_connects_its_courses_and_no_others(moodle, recorder):
    category = moodle.do("category")
    inside, _outside = moodle.add_course(PEOPLE, category=category), moodle.add_course(PEOPLE)
    moodle.do(
        "configure", settings={"connection": recorder.address, "categories": str(category), "courses": ""}
    )
    moodle.cron()
    assert {event["course"] for batch in recorder.batches for event in batch["events"]} == {inside.id}


def test_a_persons_and_a_courses_data_can_be_deleted(moodle, course):
    open_categories(course, "Percentages")
    for name in ("Ada", "Ben"):
        course.practise(course.log_in(name), "percent10", "20")
    rows = f"SELECT userid, usageid FROM {{local_recourse_practice}} WHERE courseid = {course.id}"
    usages = ", ".join(each["usageid"] for each in moodle.do("query", sql=rows))
    assert moodle.do("forget", user=course.users["Ada"]) == 1
    assert [int(each["userid"]) for each in moodle.do("query", sql=rows)] == [course.users["Ben"]]
    moodle.do("delete_course", course=course.id)
    assert moodle.do("query", sql=f"SELECT id FROM {{question_usages}} WHERE id IN ({usages})") == []


def test_pages_are_reported_with_the_start_of_their_text(moodle, course, recorder):
    def add(kind, name, **settings):
        return moodle.do("module", course=course.id, type=kind, settings={"name": name, **settings})

    page = add("page", "Lecture 1", intro="Sums", content=f"<p>Fractions &amp; ½</p>{'<p>more</p>' * 900}")
    hidden = add("page", "Answers", content="<p>Secret</p>", visible=0)
    others = [add(kind, kind, intro="<p>About it</p>") for kind in ("book", "folder", "url")]
    moodle.cron()
    modules = {each["id"]: each for each in recorder.latest("course")[0]["modules"]}
    assert modules[page]["text"].split()[:4] == ["Sums", "Fractions", "&", "½"]
    assert len(modules[page]["text"]) == 1000 and "text" not in modules[hidden]
    assert [modules[each]["text"] for each in others] == ["About it"] * 3
