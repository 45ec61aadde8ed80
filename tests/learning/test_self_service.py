"""With self-service on, students take their own plans."""

from tests.support.learning import COURSE


def switch(room, setting):
    return room.service.run("configure", *COURSE, "--self-service", setting)["self_service"]


def test_a_plan_is_taken_on_opening_and_withdrawn_when_self_service_is_turned_off(room):
    assert room.service.run("configure", *COURSE)["self_service"] is False
    setup = room.today().follow("Set-up").press("Turn self-service on")
    assert room.plans()[0]["assigned"] is None
    assert "may not have checked it" in room.own_page().text
    [plan] = room.plans()
    assert plan["assigned"] and not plan["sent"]
    room.answer([(plan["steps"][0]["questions"][0], True)])
    assert "Poetry 1 of" in room.own_page().text

    setup.press("Turn self-service off")
    assert "Nothing yet" in room.own_page().text and room.states() == ["withdrawn"]


def test_turning_it_off_leaves_what_was_sent(room):
    assert switch(room, "on") is True
    room.own_page()
    room.send()
    assert switch(room, "off") is False
    assert "your teacher sent it" in room.own_page().text and room.states() == ["open"]


def test_a_plan_that_is_held_back_or_has_no_progress_is_not_taken(room):
    switch(room, "on")
    for change in (
        "verdict = 'wrong'",
        "verdict = 'snoozed', set_aside_until = now() + interval '1 day'",
        "verdict = NULL, set_aside_until = NULL, progress = NULL",
    ):
        room.service.sql(f"UPDATE plans SET {change}")
        assert "Nothing yet" in room.own_page().text and room.plans()[0]["assigned"] is None


def test_a_second_plan_is_taken_only_when_the_first_cannot_be_finished(room):
    switch(room, "on")
    room.own_page()
    room.answer([(each, False) for each in room.plans()[0]["steps"][0]["questions"]])
    room.own_page()
    assert [bool(plan["assigned"]) for plan in room.plans()] == [True, False]
    room.close_quizzes()
    assert "Go over Poetry" in room.own_page().text and room.states() == ["replaced", "open"]


def test_a_plan_that_the_teacher_took_back_does_not_come_straight_back(room):
    switch(room, "on")
    room.own_page()
    room.today().follow("Students").follow("Ada").press("Take this plan back")
    room.service.settle()
    assert "Nothing yet" in room.own_page().text and room.states() == ["withdrawn", "open"]
