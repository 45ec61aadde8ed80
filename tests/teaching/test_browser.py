"""Every kind of page in Chromium: accessible, fitting a phone, and usable by keyboard."""

from datetime import UTC, datetime, timedelta

from axe_playwright_python.sync_playwright import Axe

from services.local.simulation import WEEKS, simulate
from tests.support.course import STRUGGLE, answers, play_run, set_up
from tests.support.pages import page_of_person, teacher_page


def test_pages_pass_axe_and_a_plan_is_shared_by_keyboard(live, browser):
    source, start = live.add_source(), datetime.now(UTC).date() - timedelta(weeks=6)
    play_run(live, source, simulate(1, start - timedelta(weeks=20), students=120, weeks=WEEKS))
    run = simulate(2, start, students=40, weeks=6)
    for number, student in enumerate(run.tables["roster"]):
        student["section"] = ("Monday morning", "Thursday evening, at the city campus")[number % 2]
    play_run(live, source, run)
    live.settle()
    live.run("refresh", "--source", "lms", "--course", "2")
    live.run("train", "tracing", "--source", "lms", "--course", "2", "--pin")
    live.settle()
    live.sql("UPDATE plans SET opened_at = now() - interval '3 weeks'")
    today = teacher_page(live)
    today.follow("Groups").follow("Write to this group").press("Send")
    to_group = len(live.sql("SELECT id FROM notes"))
    pages = today.crawl()
    assert [url for url, each in pages.items() if each.status != 200] == []
    urls = [url for url in pages if ".csv" not in url]
    urls += [page_of_person(live, "2001", "student").url, f"{today.url}students/0"]
    urls += [today.press("Snooze").url]
    for name in ("follow-up", "send-plans", "get-in-touch", "reteach", "sections"):
        assert any(name in url for url in urls), name
    assert len(urls) > 25

    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.on("request", lambda request: asked.add(request.url.split("/")[2]))
    asked = set()
    for url in urls:
        page.goto(url)
        page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
        assert [(url, found["id"]) for found in Axe().run(page).response["violations"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, url
    assert asked == {today.url.split("/")[2]}

    def tab_to(label):
        for _ in range(100):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").startswith(label):
                with page.expect_navigation():
                    return page.keyboard.press("Enter")
        raise AssertionError(f"The keyboard never reached {label!r}.")

    page.goto(today.url)
    tab_to("Students")
    tab_to(live.items("plans")[0]["student_name"])
    tab_to("Share with student")
    tab_to("Send")
    assert page.get_by_role("status").inner_text() == "Sent. 1 student has the note on their own page."
    tab_to("Model")
    card = " ".join(page.locator("main").inner_text().split())
    assert "Sent to the student 1 " in card and card.count("had not seen") == 2
    assert "but were not flagged" in card and "These figures are observational" in card
    assert len(live.sql("SELECT id FROM notes")) == to_group + 1

    tab_to("Today")
    tab_to("Send plans")
    tab_to("Send")
    assert "have their note on their own page" in page.get_by_role("status").inner_text()
    assert page.get_by_role("link", name="Send plans").count() == 0


def test_a_large_file_and_the_back_button_keep_a_teacher_on_their_page(live, browser, tmp_path):
    source = live.add_source()
    set_up(live)
    live.post(source, answers(7, STRUGGLE))
    live.settle()
    today, page = teacher_page(live), browser.new_page()

    page.goto(today.follow("Set-up").follow("Uploads").url)
    for megabytes in (21, 500):
        with (path := tmp_path / "large.csv").open("wb") as file:
            file.truncate(megabytes * 2**20)
        page.get_by_label("File").first.set_input_files(path)
        with page.expect_navigation():
            page.get_by_role("button", name="Upload").click()
        assert "too large" in page.locator("input[type=file] + .fault").inner_text()

    def press(label, text):
        page.locator("textarea").fill(text)
        with page.expect_navigation():
            page.get_by_role("button", name=label, exact=True).click()

    page.goto(today.follow("Send plans").url)
    press("Update preview", "First words.")
    press("Send", " ")
    refusal = page.get_by_role("alert").first.inner_text()
    press("Send", "Last words.")
    page.go_back()
    assert page.get_by_role("alert").first.inner_text() == refusal
    page.go_back()
    assert "First words." in page.locator("#preview").inner_text()
    press("Send", "Once more.")
    assert live.sql("SELECT text FROM notes") == [("Last words.",)]
