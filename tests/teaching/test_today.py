"""Who is on Today and in what order, and what verdicts do to that."""

from datetime import UTC, datetime, timedelta

from tests.support.course import STRUGGLE, answers
from tests.support.pages import teacher_page


def first_students(service):
    listed = teacher_page(service).find("h2", "Who needs you most").parent
    return [heading.get_text() for heading in listed.select("h3")]


def actions(service):
    return [heading.get_text() for heading in teacher_page(service).find("h2", "To do").parent.select("h3")]


def set_risks(service, risks):
    """Review the course, and give these students these risks. Those over 70% are at risk."""
    now = datetime.now(UTC).date()
    service.import_rows("course", [{"start": "2026-03-01", "end": now + timedelta(30)}])
    service.run("refresh", "--source", "lms", "--course", "2")
    service.sql("UPDATE risks SET at_risk = false")
    statement = """
        UPDATE risks SET risk = :risk, at_risk = :risk > 0.7
        FROM enrolments e JOIN people ON people.id = person_id WHERE e.id = enrolment_id AND name = :name
    """
    for name, risk in risks.items():
        service.sql(statement, name=name, risk=risk)


def verdicts_on(page):
    return [button["value"] for button in page.soup.select("button[aria-pressed=true]")]


def test_useful_holds_beside_a_snooze_or_done_and_each_is_undone_alone(service, today):
    ada = today.follow("Ada").press("Snooze").press("Useful")
    assert verdicts_on(ada) == ["snoozed", "useful"] and "Stuck on Powers" not in teacher_page(service).text
    plan = service.items("plans")[0]
    assert (plan["verdict"], plan["earlier_verdict"]) == ("useful", "snoozed") and plan["set_aside_until"]

    ada = ada.press("Done")
    assert verdicts_on(ada) == ["done", "useful"] and "1 useful" in today.follow("Model").text
    assert verdicts_on(ada.press("✓ Useful")) == ["done"]
    assert verdicts_on(ada.press("✓ Useful", undo="", verdict="useful").press("✓ Done")) == ["useful"]
    assert "Stuck on Powers" in teacher_page(service).text
    assert verdicts_on(today.follow("Ada").press("Wrong")) == ["wrong"]


def test_done_on_today_can_be_undone_there(service, today):
    done = today.press("Done")
    assert "Stuck on Powers" not in done.text
    assert "Stuck on Powers" in done.press("Undo").text
    assert [plan["verdict"] for plan in service.items("plans")] == [None, None]


def test_a_new_class_has_the_weakest_first_after_one_quiz(service):
    source, scores = (
        service.add_source(),
        dict(zip("ABCDEFGHIJKLMN", [7, 8, 7, 8, 7, 9, 10, 5, 6, 3, 10, 4, 2, 0], strict=True)),
    )
    service.import_rows("roster", [{"student": ord(name), "name": name} for name in scores])
    for name, score in scores.items():
        service.post(source, answers(ord(name), [(number, number < score) for number in range(10)]))
    service.settle()
    assert first_students(service) == ["N", "M", "J", "L", "H"]


def test_wrong_plans_go_and_a_student_at_risk_stays(service, today):
    today.follow("Ada").press("Wrong").press("Wrong", nth=1)
    assert first_students(service) == []
    set_risks(service, {"Ada": 0.94, "Bo": 0.97})
    assert first_students(service) == ["Bo", "Ada"]
    assert "Stuck on" not in teacher_page(service).text and "1 student has a plan ready" not in actions(
        service
    )


def test_a_high_chance_under_the_line_is_not_shown_as_safe(service, today):
    set_risks(service, {"Ada": 0.64, "Bo": 0.05})
    students = today.follow("Students")
    assert students.follow("Ada").find("span", "64% chance")["class"] == ["tag", "warning"]
    assert students.follow("Bo").find("span", "5% chance")["class"] == ["tag", "good"]


def test_a_note_that_the_lms_refuses_puts_its_student_back_on_today(service, today, lms):
    service.post(service.source, answers(8, STRUGGLE, hours=1))
    service.settle()
    lms.add_messenger()
    today.follow("Share with student").press("Send")
    assert first_students(service) == ["Bo"]
    service.sql("UPDATE deliveries SET state = 'failed', error = 'Refused.'")
    assert first_students(service) == ["Ada", "Bo"]
    assert actions(service)[0] == "1 note may not have arrived"


def test_someone_who_is_away_is_asked_how_they_are_and_not_set_practice(service, today):
    service.post(service.source, answers(8, STRUGGLE, hours=10 * 24))
    service.settle()
    page = teacher_page(service)
    ada = page.find("h3", "Ada").find_parent("li").get_text()
    assert "Away since 2 Mar 2026" in ada and "Ask how they are" in ada and "Share with student" not in ada
    assert actions(service)[:2] == ["2 students have gone quiet", "1 student has a plan ready"]

    page.follow("Get in touch").press("Send")
    page.follow("Send plans").press("Send")
    assert not any("student" in action for action in actions(service)) and first_students(service) == []


def test_the_headline_keeps_those_at_risk_apart_from_those_with_a_weak_concept(service, today):
    def headline():
        return " ".join(teacher_page(service).soup.h1.find_next("p").text.split())

    service.post(service.source, answers(10, STRUGGLE) + answers(11, STRUGGLE))
    service.settle()
    assert headline() == "3 students of 5 have a concept to practise."
    set_risks(service, {"Ada": 0.9, "Cy": 0.8})
    assert headline() == "2 students of 5 are at risk of not passing. 2 others have a concept to practise."
    listed = teacher_page(service).follow("2 students of 5").text
    assert [name in listed for name in ("Ada", "Cy", "Student 10")] == [True, True, False]
