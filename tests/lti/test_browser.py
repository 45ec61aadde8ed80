"""The whole way in Chromium, with the real web server and workers."""

import httpx
import pytest
from playwright.sync_api import expect

from services.local import moodle
from tests.support.inbound import at
from tests.support.lms import LEARNER, Visit, running_lms

NAME = "=Ann <img src=x onerror=alert(1)>"
CONCEPT = "=SUM(1) <script>alert(2)</script>"
SET_A_COOKIE = "document.cookie = 'probe=1; SameSite=None; Secure'; document.cookie"


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        yield context.new_page()


def framed(page, site, url):
    page.goto(str(httpx.URL(f"{site}/frame", params={"url": url})))
    return page.frame_locator("iframe")


def test_a_teacher_goes_from_a_cross_site_launch_to_a_sent_message(live, page, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    expect.set_options(timeout=60_000)
    alerts = []
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
    with running_lms(live) as lms:
        source = lms.register()
        lms.add_messenger()
        lms.registration.set_tool_key_set_url(str(live.http.base_url.join("/lti/jwks")))
        lms.members = [
            {"user_id": key, "roles": ["Learner"], "name": name} for key, name in (("8", NAME), ("9", "Bo"))
        ]
        live.import_rows("concepts", [{"concept": "joins", "name": CONCEPT}])
        live.import_rows("questions", [{"question": n, "concept": "joins"} for n in range(1, 7)])
        live.post(source, [moodle.answered(2, 8, n, False, at(n)) for n in (1, 2, 3)]).raise_for_status()
        live.settle()

        tool = framed(page, lms.url, lms.login_url(Visit()))
        expect(tool.get_by_role("heading", name="Today")).to_be_visible()
        assert page.frames[1].evaluate(SET_A_COOKIE) == ""  # so third-party cookies really are blocked
        live.settle()  # the roster, which brings the names
        tool.get_by_role("link", name="Share with student").click()
        expect(tool.get_by_label(NAME)).to_be_checked()
        draft = tool.get_by_role("textbox", name="Message")
        draft.fill(f"{draft.input_value()}\nSee you on Monday.")
        tool.get_by_role("button", name="Send").click()
        expect(tool.get_by_role("heading", name="Today")).to_be_visible()
        teacher_url = page.frames[1].url
        live.wait_for(lambda: lms.messages)
        live.settle()

        [message] = lms.messages
        assert message["to"] == "8"
        assert "=SUM(1) &lt;script&gt;alert(2)&lt;/script&gt;" in message["text"]
        assert "See you on Monday.<br><br>Sent by Tess Teacher" in message["text"]

        tool = framed(page, lms.url, lms.login_url(Visit("8", (LEARNER,), NAME)))
        expect(tool.get_by_role("heading", name=CONCEPT)).to_be_visible()
        tool = framed(page, lms.url, lms.login_url(Visit("9", (LEARNER,), "Bo")))
        expect(tool.get_by_text("Nothing yet")).to_be_visible()

        with (
            running_lms(live) as stranger,
            page.expect_console_message(lambda log: "frame-ancestors" in log.text),
        ):
            framed(page, stranger.url, teacher_url)
    assert alerts == []
