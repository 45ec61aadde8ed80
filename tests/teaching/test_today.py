"""Who is on Today and in what order, and what verdicts do to that."""

from tests.support.pages import teacher_page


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
