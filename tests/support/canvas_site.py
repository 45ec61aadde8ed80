"""The service, connected to the stand-in Canvas."""

from services.core.records import WorkKind
from services.flows import course_settings
from services.flows.inbound import fetching
from services.flows.students.reaches import load_reaches
from services.store.database import snapshot
from services.store.upkeep import backlog
from tests.support.inbound import history

ADA, BO, TESS = 7, 8, 1


def key_of(question):
    return f"entry-{question['id']}"


class ConnectedCanvas:
    """Tess teaches Ada, who is in the Monday section, and Bo, who is in the Friday one."""

    def __init__(self, service, canvas):
        self.service, self.canvas, self.course = service, canvas, canvas.course
        self.source = service.add_source(kind="canvas")
        self.course.enrol(TESS, "Tess", "Teacher")
        self.course.enrol(ADA, "Ada")
        self.course.enrol(BO, "Bo", section=12)

    def connect(self, *options):
        credentials = "--url", self.canvas.url, "--token", self.canvas.token
        connected = self.service.run("source", "connect", "lms", *credentials, *options)
        self.take_in()
        return connected

    def take_in(self):
        """Interpret and fetch all that waits, and leave the planning."""
        while True:
            with snapshot() as db:
                waiting = backlog.waiting_kinds(db) & {WorkKind.INTERPRET, WorkKind.FETCH}
            if not waiting:
                return
            self.service.drain(max(waiting))

    def poll(self):
        """Let the time pass until the next poll, or until a pause is over."""
        self.service.sql(
            "UPDATE course_fetches SET due_at = now(); UPDATE lms_connections SET paused_until = now()"
        )
        fetching.queue_due()
        self.take_in()

    def next_day(self):
        times = "{full_read_at,members_read_at,banks_read_at}"
        self.service.sql(f"UPDATE course_fetches SET state = state - '{times}'::text[]")
        self.poll()

    def next_minutes(self):
        """Let enough time pass for reports to be asked for again."""
        pattern, earlier = '"asked_at": "[^"]+"', '"asked_at": "2020-01-01T00:00:00Z"'
        statement = (
            "UPDATE course_fetches SET state = regexp_replace(state::text, :pattern, :earlier, 'g')::jsonb"
        )
        self.service.sql(statement, pattern=pattern, earlier=earlier)
        self.poll()

    def send(self, *events):
        for event in events:
            query = {"secret": self.source["secret"]}
            self.service.http.post(self.source["url"], params=query, json=event).raise_for_status()
        self.take_in()

    def history(self, student=ADA):
        return history(self.service, str(student))

    def marks(self, student=ADA):
        return [correct for *_, correct in self.history(student)]

    def enrolment(self, student):
        statement = "SELECT e.id FROM enrolments e JOIN people p ON p.id = person_id WHERE key = :key"
        return self.service.sql(statement, key=str(student))[0][0]

    def reach(self, student=ADA):
        enrolment = self.enrolment(student)
        with snapshot() as db:
            return load_reaches(db, course_settings.get_course("lms", "2"), [enrolment])[enrolment]

    def problems(self):
        [source] = self.service.run("doctor")["sources"]
        return " ".join(
            [*source["problems"], *(it for course in source["courses"] for it in course["problems"])]
        )
