"""The student's page in Chromium, at a phone's width."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.learning import Classroom

PHONE = {"width": 375, "height": 740}


def check_accessible(page):
    assert [found["id"] for found in Axe().run(page).response["violations"]] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.fixture
def room(live):
    expect.set_options(timeout=60_000)
    return Classroom(live)


def test_ticks_arrive_while_the_student_types_and_the_page_also_works_without_script(room, browser):
    first, *rest = room.send(f"Have a go: https://lms.example/{'long' * 30}")["steps"][0]["questions"]
    url, faults = room.own_page().url, []
    with browser.new_context(viewport=PHONE) as phone:
        page = phone.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        page.locator("summary", has_text="I'm stuck").click()
        box = page.get_by_label("What is hard about Poetry")
        box.press_sequentially("I do not")
        room.answer([(first, True)])
        expect(page.locator("#announcer")).to_have_text(f"Poetry 1 of {len(rest) + 1} done")
        expect(page.get_by_role("img", name="Done")).to_have_count(1)
        page.keyboard.type(" get metre")
        expect(box).to_have_value("I do not get metre")
        check_accessible(page)

        room.answer([(each, True) for each in rest])
        expect(page.get_by_text("You finished this plan")).to_be_visible()
        expect(box).to_be_focused()
        page.get_by_role("button", name="Tell my teacher").click()
        expect(page.get_by_role("button", name="Take it back")).to_be_visible()
        page.reload()
        page.go_back()
        expect(page.get_by_role("button", name="Take it back")).to_have_count(1)
        check_accessible(page)
        page.goto(room.today().url)
        expect(page.get_by_text("I do not get metre")).to_be_visible()
        check_accessible(page)

        page.goto(f"{url}opt-out")
        check_accessible(page)
        page.goto(url)
        page.get_by_text("From your teacher").click()
        page.get_by_label("Reply to your teacher").fill("Thank you")
        room.service.sql("UPDATE page_links SET expires_at = now()")
        expect(page.get_by_role("alert")).to_contain_text("This link has expired")
        page.get_by_role("button", name="Send reply").click()
        expect(page.get_by_label("This was not sent")).to_have_value("Thank you")
        check_accessible(page)
        assert (faults, phone.cookies()) == ([], [])

    with browser.new_context(viewport=PHONE, java_script_enabled=False) as plain:
        page = plain.new_page()
        page.goto(room.own_page().url)
        page.get_by_role("link", name="opt out of plans").click()
        page.get_by_role("button", name="Yes, opt out").click()
        page.get_by_role("button", name="Opt back in").click()
        expect(page.get_by_role("status")).to_have_text("You have opted back in.")
