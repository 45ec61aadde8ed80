"""From a wrong answer to an achieved plan, in Chromium and with real workers, as both sides see it."""

from playwright.sync_api import expect

from tests.support.course import answers, set_up

WHERE = ("--source", "lms", "--course", "2")


def test_a_wrong_answer_is_sent_practised_ticked_and_achieved(live, browser):
    source = live.add_source()
    set_up(live)
    live.import_rows("roster", [{"student": 7, "name": "Ada"}])
    live.post(source, answers(7, [(40, False), (41, False)])).raise_for_status()
    live.settle()
    [plan] = live.items("plans")
    questions = plan["steps"][0]["questions"]
    teacher, student = browser.new_page(), browser.new_page(viewport={"width": 375, "height": 740})
    student.goto(own_page := live.run("link", *WHERE, "--student", "7")["url"])
    expect(student.locator("main")).not_to_contain_text("Poetry")
    student.goto("about:blank")  # an open page would fetch the plan, and so count as opening it

    teacher.goto(live.run("link", *WHERE)["url"])
    teacher.get_by_role("link", name="Send plans").click()
    teacher.get_by_role("button", name="Send").click()
    teacher.get_by_role("navigation").get_by_role("link", name="Follow-up").click()
    expect(teacher.locator("main")).to_contain_text("Not opened yet")

    student.goto(own_page)
    expect(student.get_by_role("link", name=f"Question {questions[0]}").first).to_have_attribute(
        "href", "https://lms.example/practice"
    )
    for done, question in enumerate(questions):
        # The student's page is never reloaded from here on.
        expect(student.locator("main")).to_contain_text(f"{done} of {len(questions)} done", timeout=60_000)
        teacher.reload()
        expect(teacher.locator("main")).to_contain_text(f"{done} of {len(questions)} done")
        expect(teacher.locator("main")).not_to_contain_text("Not opened yet")
        live.post(source, answers(7, [(question, True)], hours=1 + done)).raise_for_status()

    expect(student.locator("main")).to_contain_text("You finished this plan", timeout=60_000)
    teacher.reload()
    expect(teacher.locator("main")).to_contain_text("Achieved on")
    assert live.sql("SELECT state FROM plans WHERE id = :id", id=plan["id"]) == [("achieved",)]
