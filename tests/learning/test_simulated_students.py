"""The demo's simulated students carry on when a visitor uploads a quiz of their own."""

from services.flows import course_settings
from services.local.practice import PractisingStudents


def test_a_quiz_whose_id_is_no_number_is_left_unanswered(room):
    assert room.send()["steps"][0]["practice"][0]["assessment"] == "practice"
    room.own_page()
    course = course_settings.get_course("lms", "2")
    students = PractisingStudents(stack=None, sender=None, source="lms", course=course, visitor_plays="8")
    assert students.take_a_turn() == 0
