import pytest

from services.core.deliveries import Wording
from services.flows import course_settings
from services.flows.outbound import messages
from services.flows.transaction import transaction
from services.store.database import snapshot
from tests.lti.plugin_site import connected_site


class Classroom:
    """Course 2, with the teacher 7 and the students 8 and 9."""

    def __init__(self, service, lms, kind):
        self.service, self.source = service, service.add_source("lms", kind)
        teacher = {"student": "7", "name": "Tess <i>T</i>", "role": "teacher"}
        service.import_rows("roster", [teacher, {"student": "8", "name": "Ann"}, {"student": "9"}])
        if kind in ("moodle", "canvas"):
            lms.add_messenger()

    @property
    def course(self):
        return course_settings.get_course("lms", "2")

    def ids(self, key):
        """A person's id, and that of their enrolment: in this course, if they have one."""
        statement = "SELECT p.id, e.id FROM people p JOIN enrolments e ON person_id = p.id WHERE key = :key"
        own_first = f"{statement} ORDER BY course_id <> :course"
        return self.service.sql(own_first, key=key, course=self.course.id)[0]

    def send(self, *students, subject="Joins", text="Try these.", key="form-1", enrolment_ids=None):
        if enrolment_ids is None:
            enrolment_ids = [self.ids(each)[1] for each in students or ["8"]]
        wordings = dict.fromkeys(enrolment_ids, Wording(subject, text))
        with transaction() as db:
            return messages.send_to_each(db, self.course, self.ids("7")[0], wordings, key)

    def troubled(self):
        with snapshot() as db:
            return messages.troubled_deliveries(db, self.course)

    def states(self):
        return [state for (state,) in self.service.sql("SELECT state FROM deliveries ORDER BY id")]

    def wait(self, interval):
        """Let time pass for the outbox, and send what is then due."""
        earlier = "due_at = due_at - CAST(:by AS interval), queued_at = queued_at - CAST(:by AS interval)"
        self.service.sql(f"UPDATE deliveries SET {earlier}", by=interval)
        self.service.sql("UPDATE channels SET ready_at = ready_at - CAST(:by AS interval)", by=interval)
        self.service.settle()


@pytest.fixture
def classroom(service, lms):
    return lambda kind="moodle": Classroom(service, lms, kind)


@pytest.fixture
def site(service, monkeypatch):
    """A Moodle whose plugin has connected and sent course 2."""
    monkeypatch.setenv("no_proxy", "*")
    with connected_site(service) as connected:
        connected.send_course()
        yield connected
