"""Moodle."""

from services.lms.moodle.lti import MoodleLti
from services.lms.moodle.messages import MoodleMessenger
from services.lms.moodle.plugin import MoodlePlugin
from services.lms.plain import PlainVendor


class Moodle(PlainVendor):
    name = "Moodle"
    export_kinds: tuple[str, ...] = (
        "moodle-questions",
        "moodle-grades",
        "moodle-gradebook",
        "moodle-log",
        "moodle-competencies",
    )
    roster_calls_staff_learners = True  # its non-editing teachers
    sends_statement_ids = False
    lti = MoodleLti()
    messenger = MoodleMessenger()
    plugin = MoodlePlugin()
