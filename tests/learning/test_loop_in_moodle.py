"""From a failed quiz to an achieved plan in a running Moodle, with real workers and nothing set up."""

import re
import time

import pytest
from playwright.sync_api import expect

PERCENTS = ["percent10", "percent20", "percent30", "percent40"]


@pytest.fixture
def course(moodle, live):
    made = moodle.add_course({"Tess": "editingteacher", "Ada": "student"})
    moodle.connect(live.add_source()["plugin_address"], made)
    return made


def last_step(live, moodle):
    moodle.cron()
    live.settle()
    [plan] = live.items("plans", course=live.sql("SELECT key FROM courses")[0][0])
    return plan["steps"][-1]


def open_recourse(page):
    page.goto(page.get_attribute(".secondary-navigation a[href*='recourse/launch']", "href"))
    page.wait_for_url(re.compile("/(teach|learn)/"))


def test_a_failed_quiz_is_sent_practised_and_achieved(moodle, live, browser, course):
    quiz = course.add_quiz("Week 1 test", PERCENTS, attempts=1, questionsperpage=0)
    course.add_quiz("Final exam", ["exam1"], visible=0)
    ada, tess = course.sign_in(browser, "Ada"), course.sign_in(browser, "Tess")
    ada.goto(f"{moodle.url}/mod/quiz/view.php?id={quiz}")
    ada.get_by_role("button", name="Attempt quiz").click()
    for box in range(len(PERCENTS)):
        ada.locator(".que input[type=text]").nth(box).fill("7")
    ada.get_by_role("button", name="Finish attempt").click()
    ada.get_by_role("button", name="Submit all and finish").click()
    ada.get_by_role("dialog").get_by_role("button", name="Submit all and finish").click()
    ada.wait_for_url("**/review.php*")
    asked = last_step(live, moodle)["correct_answers"]

    open_recourse(tess)
    tess.get_by_role("link", name="Share with student").click()
    assert tess.inner_text("#preview .letter").count("/local/recourse/practice.php") == 1
    tess.get_by_role("button", name="Send").click()
    tess.get_by_role("navigation").get_by_role("link", name="Follow-up").click()
    expect(tess.locator("main")).to_contain_text("Not opened yet")

    ada.goto(f"{moodle.url}/course/view.php?id={course.id}")
    open_recourse(ada)
    with ada.expect_popup() as opened:
        ada.locator("#next a").click()
    practice = opened.value
    for done in range(asked):
        # No cron runs, and her own page is not reloaded.
        expect(ada.locator("main")).to_contain_text(f"{done} of {asked} done", timeout=30_000)
        percent = re.search(r"(\d+)%", practice.inner_text(".qtext"))[1]
        practice.fill(".que input[type=text]", str(2 * int(percent)))
        practice.get_by_role("button", name="Check").click()
        practice.click("#local-recourse-onward")

    expect(practice.locator("main")).to_contain_text("You finished this plan", timeout=30_000)
    tess.reload()
    expect(tess.locator("main")).to_contain_text("Achieved on")


def test_a_plan_follows_the_students_own_dates_and_spares_an_exam(moodle, live, course):
    course.add_quiz("Exam", PERCENTS[2:], attempts=1)
    quiz = course.add_quiz("Test", PERCENTS[:2], attempts=1, rightansweropen=0)
    course.attempt(quiz, "Ada", "wrong")
    step = last_step(live, moodle)
    assert (step["review"], step["questions"], step["mistakes"]) == (True, [], [])

    opens = int(time.time()) + 6
    moodle.do("override", quiz=quiz, user=course.users["Ada"], settings={"attempts": 2, "timeopen": opens})
    assert last_step(live, moodle)["questions"] == [] or time.time() > opens
    time.sleep(max(0, opens + 1 - time.time()))
    places = {(each["assessment_name"], each["hosted"]) for each in last_step(live, moodle)["practice"]}
    assert places == {("Test", False)}
