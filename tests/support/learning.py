"""A class whose students open their own pages."""

from itertools import count

from services.core.changes import changes_to_everyone
from services.flows import course_settings
from services.flows.transaction import transaction
from services.store.students import replanning
from tests.support.course import answers, set_up
from tests.support.pages import Page, page_of_person

COURSE = "--source", "lms", "--course", "2"
ROSTER = [
    {"student": 7, "name": "Ada", "role": "student", "alias": "ada@example.edu"},
    {"student": 8, "name": "Bo", "role": "student"},
    {"student": 1, "name": "Tess", "role": "teacher"},
]


class Classroom:
    """Tess teaches Ada (7) and Bo (8). Ada has an unsent plan for poetry, whose questions are 40 to 45."""

    def __init__(self, service):
        self.service, self.source, self.hours = service, service.add_source(), count()
        set_up(service)
        service.import_rows("roster", ROSTER)
        service.sql(
            "UPDATE questions SET name = 'Verse ' || key, text = 'Which line scans in ' || key || '?'"
        )
        self.answer([(40, False), (41, False)])

    def answer(self, marks, student=7):
        self.service.post(self.source, answers(student, marks, hours=next(self.hours))).raise_for_status()
        self.service.settle()

    def plans(self, student=7):
        return self.service.items("plans", student=str(student))

    def states(self):
        return [state for (state,) in self.service.sql("SELECT state FROM plans ORDER BY id")]

    def own_page(self, student=7):
        return Page.open(self.service.http, self.service.run("link", *COURSE, "--student", student)["url"])

    def today(self):
        return page_of_person(self.service, "1", "teacher")

    def send(self, text="Have a go at these."):
        """Send Ada her newest plan, and return it."""
        plan = max(self.plans(), key=lambda plan: plan["id"])
        [(enrolment_id,)] = self.service.sql("SELECT enrolment_id FROM plans WHERE id = :id", id=plan["id"])
        url = f"{self.today().url}students/{enrolment_id}/plans/{plan['id']}/share"
        sent = Page.open(self.service.http, url).press("Send", text=text)
        assert sent.status == 200, sent.text
        self.service.settle()
        return plan

    def close_quizzes(self):
        self.service.sql("UPDATE assessments SET closes_at = now()")
        with transaction() as db:
            replanning.record_changes(db, changes_to_everyone([course_settings.get_course("lms", "2").id]))
        self.service.settle()
