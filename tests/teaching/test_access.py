"""A link opens one course's pages, for one role, for a while."""

import csv
import io
import re

from tests.support.course import CONCEPTS, STRUGGLE, answers, set_up
from tests.support.pages import Page, page_of_person, teacher_page


def secret(page):
    return re.search(r"/(?:teach|learn)/(\w+)", page.url)[1]


def test_pages_open_only_through_a_live_link(service, today):
    assert Page.open(service.http, today.url.replace(secret(today), "0" * 48)).status == 403
    assert service.http.get("/teach/").status_code == 404
    service.sql("UPDATE page_links SET expires_at = now()")
    expired = Page.open(service.http, today.url)
    assert (expired.status, "expired" in expired.text, "Ada" in expired.text) == (403, True, False)


def test_the_secret_is_kept_from_other_sites_and_caches(today):
    headers = today.response.headers
    assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("same-origin", "no-store")
    assert "frame-ancestors 'self'" in headers["Content-Security-Policy"]


def test_another_courses_link_reaches_none_of_this_one(service, today):
    set_up(service, course="3")
    service.post(service.source, answers(50, STRUGGLE, course="3"))
    service.settle()
    other = teacher_page(service, course="3")
    assert not any(re.search(r"\bAda\b", page.text) for page in other.crawl().values())

    ada = today.follow("Ada")
    share = ada.follow("Share with student")
    for page in (ada, share, ada.follow("Write to student")):
        assert Page.open(service.http, page.url.replace(secret(today), secret(other))).status == 404
    for url, fields in (ada.form("Done"), ada.form("Not taught yet"), share.form("Send")):
        assert service.http.post(url.replace(secret(today), secret(other)), data=fields).status_code == 404
    assert service.sql("SELECT id FROM plan_actions UNION ALL SELECT id FROM notes") == []


def test_a_forged_form_changes_nothing(service, today):
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
    ):
        assert today.press("Done", headers=headers).status == 403
    assert service.sql("SELECT * FROM plan_actions") == []
    assert today.press("Done", headers={"Origin": today.url.partition("/teach")[0]}).status == 200


def test_a_student_sees_only_what_was_shared_with_them(service, today):
    assert "Nothing yet" in page_of_person(service, "7", "student").text
    today.follow("Ada").follow("Share with student").press("Send")

    ada = page_of_person(service, "7", "student")
    assert "A study plan for" in ada.text and "%" not in ada.text
    assert "Nothing yet" in page_of_person(service, "8", "student").text
    assert Page.open(service.http, ada.url.replace("/learn/", "/teach/")).status == 403


def test_markup_and_formulas_stay_text_on_every_page_and_export(service, today):
    hostile = '=1+1<script>alert("x")</script>'
    service.import_rows("roster", [{"student": 7, "name": hostile}])
    service.import_rows("concepts", [{"concept": key, "name": f"{hostile} {key}"} for key in CONCEPTS])
    service.import_rows("questions", [{"question": 30, "concept": "pow", "name": hostile}])
    service.settle()
    today = teacher_page(service)
    today.follow("Share with student").press("Send")

    pages = today.crawl() | {"own": page_of_person(service, "7", "student")}
    assert len(pages) > 15 and hostile in today.text and hostile in pages["own"].text
    for url, page in pages.items():
        assert page.status == 200, url
        if url.endswith(".csv"):
            cells = [cell for row in csv.reader(io.StringIO(page.response.text)) for cell in row]
            assert f"'{hostile}" in cells and not any(cell.startswith("=") for cell in cells)
        else:
            assert page.soup.select('script:not([src="/static/learning/live.js"])') == [], url
