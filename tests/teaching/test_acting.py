"""What teachers read, and what their buttons do."""

from datetime import date

from sqlalchemy import event

from services.local.simulation import simulate
from services.store.database import engine
from tests.support.course import QUESTIONS, STRUGGLE, answers, play_run
from tests.support.pages import Page, page_of_person, teacher_page


def test_today_names_who_needs_help_and_where_the_class_is_stuck(today):
    assert "1 student of 3 has a concept to practise." in today.text
    assert "Ada" in today.text and "Bo" not in today.text
    stuck = today.follow("1 student")
    assert "Ada" in stuck.text and "Cy" not in stuck.text


def test_a_students_page_shows_the_steps_and_the_evidence(service, today):
    ada = today.follow("Ada")
    assert ada.find("a", "Multiplying")["href"] == "https://lms.example/mul"
    for plan in service.items("plans"):
        assert f"from {plan['mastery']:.0%} to {plan['mastery_after']:.0%}" in ada.text
    assert "2 Mar 2026: Question 31" in ada.text
    assert ada.soup.find(
        "svg", attrs={"aria-label": "The path on the concept graph: Multiplying, then Powers"}
    )


def test_no_evidence_never_looks_like_fine(today):
    rows = {row.th.get_text(): row.select("td") for row in today.follow("Class").soup.select("tbody tr")}
    assert {(cell["class"][0], cell.get_text()) for cell in rows["Cy"]} == {("none", "?")}
    assert [cell["class"][0] for cell in rows["Bo"]].count("none") == 3
    assert [cell["class"][0] for cell in rows["Ada"]].count("help") == 2


def test_imported_answers_give_mastery_over_time(service, today):
    rows = [
        {"student": 9, "question": 40 + day, "correct": day > 1, "time": f"2026-03-{10 + day}"}
        for day in range(5)
    ]
    service.import_rows("answers", rows)
    service.settle()
    assert len(today.follow("Students").follow("Cy").soup.select("circle.dot")) == 5


def test_plans_set_aside_leave_today_and_can_come_back(service, today):
    after = today.press("Done").press("Snooze")
    assert "You have dealt with everyone" in after.text
    service.post(service.source, answers(7, [(31, False)], hours=1))
    service.settle()
    assert {plan["verdict"] for plan in service.items("plans")} == {"done", "snoozed"}

    service.sql("UPDATE plans SET set_aside_until = now() WHERE verdict = 'snoozed'")
    assert "Stuck on" in teacher_page(service).text
    today.follow("Ada").press("✓ Done").press("Wrong").press("Useful")
    actions = [action for (action,) in service.sql("SELECT action FROM plan_actions ORDER BY id")]
    assert actions == ["done", "snoozed", "undone", "wrong", "useful"]


def test_a_dropped_step_gives_a_new_plan_until_it_is_allowed_again(service, today, monkeypatch):
    def steps():
        service.settle()
        return next(
            [s["concept"] for s in p["steps"]] for p in service.items("plans") if p["target"] == "pow"
        )

    monkeypatch.setattr("services.flows.waiting.WAIT_SECONDS", 0)  # no worker is running
    ada = today.follow("Ada").press("Not taught yet: Multiplying")
    assert "New plans are on their way" in ada.text
    assert steps() == ["pow"]
    ada.press("Allow again")
    assert steps() == ["mul", "pow"]


def test_a_note_goes_once_to_the_recipients_and_with_the_text_that_the_teacher_chose(service, today):
    preview = today.follow("Share with student")
    ids = [box["value"] for box in preview.soup.select("input[name=to]")]
    assert service.sql("SELECT * FROM notes") == []

    refused = preview.press("Send", to=[], text="My own words")
    assert (refused.status, refused.soup.textarea.get_text()) == (400, "My own words")
    for _ in range(2):
        assert "Sent." in preview.press("Send", to=ids[:2], text="My own words").text
    assert service.sql("SELECT text FROM notes") == [("My own words",)] * 2
    assert service.sql("SELECT action FROM plan_actions") == [("shared",)]
    assert "My own words" in page_of_person(service, "8", "student").text


def test_groups_are_shown_and_can_be_written_to(service):
    play_run(service, service.add_source(), simulate(2, date(2026, 1, 5), students=40, weeks=6))
    service.settle()
    service.run("refresh", "--source", "lms", "--course", "2", "--as-of", "2026-02-16")
    group = service.items("groups")[0]

    page = teacher_page(service).follow("Groups")
    assert group["name"] in page.text and group["plan"]["sentence"] in page.text and "a preset" in page.text
    preview = page.follow("Write to this group")
    assert len(preview.form("Send")[1]["to"]) == len(group["members"])
    assert "risk" not in preview.soup.textarea.get_text()

    def first_students():
        return teacher_page(service).find("h2", "Who needs you most").parent.select("h3")

    before = [heading.get_text() for heading in first_students()]
    for number in range(len(service.items("groups"))):
        assert "Sent." in page.follow("Write to this group", number).press("Send").text
    assert [heading.get_text() for heading in first_students()] == before


def test_the_number_of_queries_does_not_grow_with_the_class(service, today):
    urls = [url for url in today.crawl() if "?" not in url]

    def count_queries():
        counts = []

        def count(*_):
            counts[-1] += 1

        event.listen(engine(), "before_cursor_execute", count)
        for url in urls:
            counts.append(0)
            assert Page.open(service.http, url).status == 200
        event.remove(engine(), "before_cursor_execute", count)
        return counts

    few = count_queries()
    service.post(service.source, [each for student in range(100, 150) for each in answers(student, STRUGGLE)])
    service.settle()
    assert count_queries() == few


def test_an_empty_course_says_what_is_missing(service):
    service.add_source()
    service.import_rows("roster", [{"student": 1, "role": "teacher"}])
    today = teacher_page(service)
    assert all(page.status == 200 for page in today.crawl().values())
    assert "No marked answers have arrived" in today.text
    assert "need the course's dates" in today.follow("Groups").text
    assert "No students are known" in today.follow("Students").text


def test_a_students_page_names_the_questions_behind_each_step(service, today):
    named = [
        each | {"name": f"Sum {each['question']}", "url": f"https://lms.example/q{each['question']}"}
        for each in QUESTIONS
    ]
    service.import_rows("questions", named)
    service.settle()
    expected = service.items("plans")[0]["steps"][-1]["questions"]
    step = today.follow("Ada").soup.select_one(".steps").select("li")[-1]
    assert expected and [link.get_text() for link in step.select("small a")] == [
        f"Sum {key}" for key in expected
    ]
    assert "Questions:" not in today.follow("Today").text
