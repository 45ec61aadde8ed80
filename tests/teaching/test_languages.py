"""The catalogues that we ship, and how a page, a note or a digest comes to be in one of their languages."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from babel.messages import Catalog

from services.core.errors import InputError
from services.core.language import in_language, match_language, read_catalogue
from services.core.merge_fields import MergeField, fill_fields, find_fields
from services.core.rewording import reword
from services.flows.outbound import digests
from tests.lti.plugin_site import ADA, BEN, TESS, connected_site, member, snapshot
from tests.support.catalogues import ROOT, TRANSLATED, extract_messages, list_faults
from tests.support.lms import CLAIM, LEARNER
from tests.support.pages import Page, page_of_person, teacher_page

COURSE = ("--source", "lms", "--course", "2")


def language_of(page):
    return page.soup.html["lang"]


def test_every_message_is_translated_and_none_is_obsolete():
    """If this fails, run `make messages`, and translate what it lists."""
    messages = extract_messages()
    assert {"de", "es"} <= set(TRANSLATED)
    for code in TRANSLATED:
        catalogue = read_catalogue(code)
        assert list(list_faults(messages, catalogue)) == [], code
        assert "Model-translated" in catalogue.header_comment


@pytest.mark.parametrize(
    ("translation", "fault"),
    [
        ("", "to translate"),
        ("<b>%(name)s</b>", "other values"),
        ("%(day)s", "other values"),
        ("<b>%(day)s</b> 5 %", "a loose %"),
    ],
)
def test_a_faulty_translation_is_found(translation, fault):
    template, catalogue = Catalog(), Catalog("de")
    template.add("On <b>%(day)s</b>")
    catalogue.add("On <b>%(day)s</b>", translation)
    [found] = list_faults(template, catalogue)
    assert found.startswith(fault)


def test_the_plugin_has_every_string_in_every_language():
    def values_by_string(code):
        text = (ROOT / f"deploy/moodle/lang/{code}/local_recourse.php").read_text()
        strings = re.findall(r"\$string\['(.+?)'\] = '(.+)';", text)
        return {name: sorted(re.findall(r"\{\$.+?\}|<.+?>", words)) for name, words in strings}

    assert len(values_by_string("en")) > 40
    assert [values_by_string(code) for code in TRANSLATED] == [values_by_string("en")] * len(TRANSLATED)


def test_a_regional_code_finds_its_catalogue():
    expected = {"es-MX": "es-MX", "es_mx_kids": "es-MX", "es-419": "es-419", "ES": "es", "de_du": "de"}
    expected |= {"de-AT": "de-AT", "de-x-k12": "de", "en-US": "en-US", "en_ar": "en", "de_../..": "de"}
    expected |= {"fr": None, "": None, "*": None, "../es": None, None: None}
    assert {code: match_language(code) for code in expected} == expected


def test_a_stored_message_is_worded_when_it_is_shown():
    with in_language("de-AT"):
        assert reword(
            "Moodle answered HTTP 302. That is a redirect, so the channel's address is not the site's own."
        ) == (
            "Moodle hat mit HTTP 302 geantwortet. "
            "Das ist eine Weiterleitung; die Adresse des Kanals ist also nicht die der Website selbst."
        )
        assert reword("https://a.example answered HTTP 500 when asked for the roster.") == (
            "https://a.example hat mit HTTP 500 geantwortet. Angefragt war: die Teilnehmerliste."
        )
        assert reword("a.example did not answer within 1 second.").endswith("von 1 Sekunde geantwortet.")
        assert reword("Moodle refused the message: 100% <full>").endswith("abgelehnt: 100% <full>")
        assert reword("Words of the LMS: not ours") == "Words of the LMS: not ours"
    assert reword("The channel is turned off.") == "The channel is turned off."


def test_merge_fields_are_understood_in_every_language():
    assert find_fields("{first name} {Vorname} {nombre}") == {MergeField.FIRST_NAME}
    with in_language("es"):
        assert fill_fields("Hola, {nombre}:\n\nBien.", {MergeField.FIRST_NAME: None}) == "Hola:\n\nBien."


def test_a_course_gets_its_language_from_the_command_or_from_set_up(service, today):
    plans = service.items("plans")
    assert service.run("configure", *COURSE)["language"] == "en"
    assert service.run("configure", *COURSE, "--language", "es_mx")["language"] == "es-MX"
    with pytest.raises(InputError, match=r"no language 'fr'\. Choose from: en, de, es, auto"):
        service.run("configure", *COURSE, "--language", "fr", "--threshold", "0.7")
    setup = teacher_page(service).follow("Configuración")
    assert language_of(setup) == language_of(page_of_person(service, "7", "student")) == "es-MX"
    assert "modelo de lenguaje" in setup.soup.footer.get_text()
    assert "No ha cambiado nada" in setup.press("Guardar idioma").text
    assert setup.press("Guardar idioma", language="fr").status == 400
    assert language_of(setup.press("Guardar idioma", language="de")) == "de"
    assert service.items("plans") == plans

    english = setup.press("Guardar idioma", language="auto")
    assert (language_of(english), english.soup.footer) == ("en-GB", None)
    assert service.run("configure", *COURSE)["threshold"] == 0.5


def test_an_lti_launch_gives_its_persons_language(service, lms):
    def launch(locale, **visit):
        response = lms.launch(claims={f"{CLAIM}launch_presentation": {"locale": locale}}, **visit)
        if response.status_code == 303:
            return Page.open(service.http, response.headers["Location"])
        return Page(service.http, response)

    lms.register()
    assert "aún no ha compartido" in launch("es", user="8", roles=[LEARNER]).text
    teacher = launch("de-AT")
    assert language_of(teacher) == "de-AT" and "Heute" in teacher.text
    assert language_of(launch("fr", user="8", roles=[LEARNER])) == "en-GB"
    service.run("configure", *COURSE, "--language", "es")
    assert language_of(launch("fr", user="8", roles=[LEARNER])) == "es"
    assert language_of(launch("en-US", user="8", roles=[LEARNER])) == "en-US"
    assert language_of(launch("fr", user="9", roles=[])) == "es"
    missing = Page.open(service.http, f"{teacher.url}students/0")
    assert (missing.status, language_of(missing)) == (404, "de-AT")


def test_the_plugin_gives_the_language_of_a_course_and_of_its_members(service):
    with connected_site(service) as site:
        assert "Recourse liest" in site.launch(language="de_du").text
        outline = {"name": "Bases", "visible": True, "starts": None, "ends": None, "timezone": "UTC"}
        ada = member(ADA)
        ada["data"]["language"] = "en_us"
        course = snapshot("course", "2", None, outline | {"modules": [], "language": "es_mx"})
        site.post(course, ada, member(BEN), member(TESS, teaches=True))
        people = {TESS: "teacher", ADA: "student", BEN: "student"}
        pages = [page_of_person(service, key, role) for key, role in people.items()]
        assert list(map(language_of, pages)) == ["de", "en-US", "es-MX"]
        assert language_of(site.launch(ADA, language="es")) == "es"
    assert service.run("configure", *COURSE, "--language", "de")["language"] == "de"
    assert service.run("configure", *COURSE, "--language", "auto")["language"] == "es-MX"


def test_canvas_gives_a_courses_language(service, canvas_site):
    canvas_site.course.record["locale"] = "de"
    canvas_site.connect()
    [(key,)] = service.sql("SELECT key FROM courses")
    assert language_of(teacher_page(service, key)) == "de"


def test_the_browser_decides_only_while_nobody_is_known(service, today):
    service.http.headers["Accept-Language"] = "fr, es;q=0.5, de;q=0.8"
    assert "Dieser Link" in Page.open(service.http, "/learn/0/").text
    assert language_of(Page.open(service.http, "/lti/launch")) == "de"
    assert language_of(Page.open(service.http, today.url)) == "en-GB"
    assert "token" in service.http.get("/api/v1/plans?source=lms&course=2").json()["error"]


def test_a_note_is_in_the_courses_language_and_a_digest_in_its_teachers(service, lms, today):
    lms.add_messenger()
    service.import_rows("roster", [{"student": key, "name": "Tess", "role": "teacher"} for key in (5, 6)])
    service.sql(
        "UPDATE enrolments SET lms_language = 'de' FROM people p WHERE p.id = person_id AND key = '6'"
    )
    service.run("configure", *COURSE, "--language", "es")
    digests.queue_daily_digests(datetime.now(UTC) + timedelta(days=1, minutes=2))
    subjects = " ".join(subject for (subject,) in service.sql("SELECT subject FROM deliveries"))
    assert "de estudio" in subjects and "Lernpl" in subjects

    draft = page_of_person(service, "6", "teacher").follow("Plan teilen")
    assert draft.soup.textarea.get_text().startswith("Hola, {nombre}:") and "{concepto}" in draft.text
    assert "Es gibt kein Feld {nada}" in draft.press("Senden", text="{nada}").text
    assert "1 Person hat die Mitteilung" in draft.press("Senden").text
    [(body,)] = service.sql("SELECT body FROM deliveries WHERE kind = 'message'")
    assert body.startswith("Hola, Ada:") and "1. " in body and "Tus planes" in body
    assert not re.search("richtig|wiederholen|right|review", body)

    page_of_person(service, "7", "student").press("Avisar a mi docente")
    [(subject,)] = service.sql("SELECT subject FROM deliveries ORDER BY id DESC LIMIT 1")
    assert "Antwort" in subject
