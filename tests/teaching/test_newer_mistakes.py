"""What a teacher did about a plan outlasts the student's next quiz."""

from tests.support.course import answers
from tests.support.pages import teacher_page

EVERYTHING_ELSE = [(question, False) for question in (10, 11, 20, 21, 40, 41)]


def targets_after(service, marks, hours):
    service.post(service.source, answers(7, marks, hours=hours))
    service.settle()
    return list(dict.fromkeys(plan["target"] for plan in service.items("plans")))


def test_a_sent_plan_stays_open_for_two_weeks_of_answers(service, today):
    today.follow("Share with student").press("Send")
    service.sql("UPDATE plans SET assigned_at = '2026-03-03' WHERE assigned_at IS NOT NULL")
    assert targets_after(service, EVERYTHING_ELSE, hours=48) == ["poem", "mul", "pow"]
    assert targets_after(service, [(42, False)], hours=20 * 24) == ["poem", "mul", "add"]


def test_a_snoozed_plan_that_was_pushed_out_comes_back_snoozed(service, today):
    today.press("Snooze")
    assert "pow" not in targets_after(service, EVERYTHING_ELSE, hours=1)
    assert targets_after(service, [(31, False)], hours=2)[0] == "pow"
    assert [plan["verdict"] for plan in service.items("plans")] == ["snoozed", None, None]
    assert "Stuck on Poetry" in teacher_page(service).text
