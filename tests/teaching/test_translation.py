"""Every page in a made-up language, whose words are the English ones in Cyrillic letters.

Users' text is put in those letters too, so any Latin word on a page is English that bypassed gettext.
"""

import ast
import re
import string
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from babel.messages import Catalog, pofile
from babel.support import NullTranslations
from bs4 import BeautifulSoup
from jinja2 import nodes

from services.core import language, merge_fields, rewording
from services.flows.outbound import digests
from services.local.simulation import WEEKS, simulate
from tests.support.catalogues import NOT_WORDS, ROOT, extract_messages
from tests.support.course import STRUGGLE, answers, play_run, set_up
from tests.support.pages import Page, page_of_person, teacher_page
from webhooks import create_app

LOCALE = "ru-BY"  # for its dates, numbers and three plurals, and because no real catalogue will have it
LATIN = string.ascii_uppercase + string.ascii_lowercase
CYRILLIC = "".join(chr(first + place) for first in (0x410, 0x430) for place in range(26))
SAME_IN_EVERY_LANGUAGE = re.compile(r"https?://\S*|Recourse|Moodle|“\w+”")  # the last is a field's name


class MissedMessages(NullTranslations):
    """The catalogue's fallback, which notes what it is asked for."""

    def __init__(self):
        super().__init__()
        self.messages = set()

    def gettext(self, message):
        self.messages.add(message)
        return message

    def ngettext(self, singular, plural, count):
        return self.gettext(singular)


def make_up(message):
    letters = str.maketrans(LATIN, CYRILLIC)
    return "".join(p if NOT_WORDS.fullmatch(p) else p.translate(letters) for p in NOT_WORDS.split(message))


@pytest.fixture(scope="module")
def extracted():
    return [message for message in extract_messages() if message.id]


@pytest.fixture
def missed(extracted, tmp_path, monkeypatch):
    """Install the made-up catalogue, and give the messages that pages asked it for in vain."""
    catalogue = Catalog("ru", fuzzy=False)
    for message in extracted:
        if message.pluralizable:
            singular, plural = map(make_up, message.id)
            catalogue.add(message.id, (singular, plural, plural))
        else:
            catalogue.add(message.id, make_up(message.id))
    with (tmp_path / "ru.po").open("wb") as file:
        pofile.write_po(file, catalogue, width=0)
    monkeypatch.setattr(language, "CATALOGUES", tmp_path)
    forget_catalogues()
    with language.in_language(LOCALE):
        language.current_translations().add_fallback(fallback := MissedMessages())
    yield fallback.messages
    forget_catalogues()


def forget_catalogues():
    for cached in (
        language.list_languages,
        language._translations,
        merge_fields._fields_by_name,
        rewording._forms,
    ):
        cached.cache_clear()


@contextmanager
def made_up_language(service):
    """Make it the language of every course, and of the browser for where no course is known."""
    service.sql("UPDATE courses SET chosen_language = :code", code=LOCALE)
    service.http.headers["Accept-Language"] = LOCALE
    yield
    del service.http.headers["Accept-Language"]
    service.sql("UPDATE courses SET chosen_language = NULL")


def make_up_names(service):
    for table in ("assessments", "concepts", "courses", "people", "questions"):
        service.sql(f"UPDATE {table} SET name = translate(name, :old, :new)", old=LATIN, new=CYRILLIC)


def english_in(html):
    """The texts with Latin letters, of those that a reader sees or hears."""
    soup = BeautifulSoup(html, "html.parser")
    for element in soup.select("[translate=no]"):
        element.extract()
    texts = list(soup.stripped_strings)
    texts += [
        each[name] for name in ("aria-label", "title", "placeholder") for each in soup.select(f"[{name}]")
    ]
    texts += [each["value"] for each in soup.select("input[name=subject]")]
    return {text for text in texts if re.search("[A-Za-z]", SAME_IN_EVERY_LANGUAGE.sub("", text))}


def english_on(pages):
    assert {page.soup.html["lang"] for page in pages} == {"ru-BY"}
    return {text for page in pages for text in english_in(page.response.text)}


def crawl_in_made_up_language(service, home):
    """Read the pages in English first, so that any text which is kept between requests shows up."""
    urls = [url for url in home.crawl() if not url.endswith(".csv")]
    with made_up_language(service):
        pages = [Page.open(service.http, url) for url in urls]
    assert {page.status for page in pages} == {200}
    return pages


def test_the_pages_of_a_running_course_hold_no_english(service, missed):
    source, start = service.add_source(), datetime.now(UTC).date() - timedelta(weeks=6)
    play_run(service, source, simulate(1, start - timedelta(weeks=20), students=120, weeks=WEEKS))
    play_run(service, source, simulate(2, start, students=40, weeks=6))
    service.settle()
    service.run("refresh", "--source", "lms", "--course", "2")
    service.sql("UPDATE plans SET opened_at = now() - interval '3 weeks'")
    make_up_names(service)

    pages = crawl_in_made_up_language(service, teacher_page(service))
    assert len(pages) > 14 and any(page.soup.select("svg .bar") for page in pages)
    assert (english_on(pages), missed) == (set(), set())


def test_the_pages_of_a_new_course_hold_no_english(service, missed):
    source = service.add_source()
    service.import_rows("roster", [{"student": 7}])
    pages = crawl_in_made_up_language(service, teacher_page(service))

    set_up(service, mapped=False)
    service.post(source, answers(7, STRUGGLE))
    service.settle()
    make_up_names(service)
    pages += crawl_in_made_up_language(service, teacher_page(service))
    assert (english_on(pages), missed) == (set(), set())


def test_notices_errors_and_the_students_page_hold_no_english(service, today, missed):
    make_up_names(service)
    setup, uploads = today.follow("Set-up"), today.follow("Set-up").follow("Uploads")
    share_url = today.follow("Share with student").url
    with made_up_language(service):
        share = Page.open(service.http, share_url)
        pages = [
            page_of_person(service, "7", "student"),
            share.press(make_up("Send")),
            page_of_person(service, "7", "student"),
            today.press("Snooze", back="student"),
            uploads.press("Upload", kind="roster", files={"file": ("1.csv", b"student,shoe\n7,9\n")}),
            Page.open(service.http, f"{today.url}students/0"),
            Page.open(service.http, f"{today.url}write"),
            Page.open(service.http, "/teach/0/"),
            Page.open(service.http, "/lti/launch"),
            share.press(make_up("Send"), text=""),
            today.press("Done", headers={"Sec-Fetch-Site": "cross-site"}),
            setup.press("Save dates", start="soon"),
            setup.press("Save dates", start="2026-03-02", end="2026-03-01"),
            setup.press("Save threshold", threshold="2"),
            uploads.press("Upload", kind="roster"),
            uploads.press(
                "Upload", kind="moodle-grades", files={"file": ("1", b"First name,Completed,Q. 1 /1")}
            ),
        ]
    assert [page.status for page in pages] == [200] * 5 + [404, 400, 403, 400, 400, 403] + [400] * 4 + [200]
    assert make_up("A question about your file") in pages[-1].text
    assert (english_on(pages), missed) == (set(), set())


def test_concepts_uploads_and_a_pilot_hold_no_english(service, today, missed):
    make_up_names(service)
    setup = today.follow("Set-up")
    uploads, concepts, pilot = (setup.follow(tab) for tab in ("Uploads", "Concepts", "Pilot"))
    with made_up_language(service):
        pages = [concepts.press(button, concept="pow") for button in ("Merge…", "Delete…")]
        pages += [pilot.press("Start the pilot"), page_of_person(service, "7", "student")]
    pages += crawl_in_made_up_language(service, teacher_page(service))
    with made_up_language(service):  # last, since an import brings back the names that were not made up
        file = ("1", b"student,question,correct,time\n8,10,0,2025-03-31 14:05\n")
        pages.append(uploads.press("Upload", files={"file": file}))
        pages.append(pages[-1].press(make_up("Confirm and import")))
        pages.append(Page.open(service.http, pages[-1].soup.select_one("a[href*=undo]")["href"]))
        pages.append(pages[-1].press(make_up("Undo this import")))
    assert {page.status for page in pages} == {200}
    assert (english_on(pages), missed) == (set(), set())


def test_notes_digests_and_delivery_errors_hold_no_english(service, lms, today, missed):
    lms.add_messenger()
    service.import_rows("roster", [{"student": 6, "name": "Tess", "role": "teacher"}])
    make_up_names(service)
    share_url = today.follow("Share with student").url
    with made_up_language(service):
        digests.queue_daily_digests(datetime.now(UTC) + timedelta(days=1, minutes=2))
        Page.open(service.http, share_url).press(make_up("Send"))
        page_of_person(service, "7", "student").press(make_up("Tell my teacher"))
    letters = service.sql("SELECT kind, subject, body FROM deliveries")
    assert {kind for kind, *_ in letters} == {"digest", "message"}
    assert {text for _, *texts in letters for text in english_in(" ".join(texts))} == set()

    service.sql("UPDATE channels SET disabled = true")
    service.sql("UPDATE deliveries SET state = 'failed', error = 'Moodle answered HTTP 503.'")
    pages = crawl_in_made_up_language(service, teacher_page(service))
    assert any(f"Moodle {make_up('answered HTTP')} 503." in page.text for page in pages)
    assert (english_on(pages), missed) == (set(), set())


def test_no_template_has_text_outside_a_message(service):
    """This covers the branches that no crawl reaches."""
    templates = create_app().jinja_env
    for name in templates.list_templates():
        tree = templates.parse(templates.loader.get_source(templates, name)[0])
        assert english_in(" ".join(each.data for each in tree.find_all(nodes.TemplateData))) == set(), name


def test_every_message_that_python_marks_is_extracted(extracted):
    marked = {
        call.args[0].value if isinstance(call.args[0], ast.Constant) else ast.unparse(call.args[0])
        for package in ("services", "webhooks", "worker")
        for path in (ROOT / package).rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", None) in ("_", "N_", "ngettext")
        and isinstance(call.args[0], ast.Constant | ast.JoinedStr | ast.BinOp)
    }
    assert "Plans will follow in a moment." in marked
    assert marked - {each.id[0] if each.pluralizable else each.id for each in extracted} == set()
