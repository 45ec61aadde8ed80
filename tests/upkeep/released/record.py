"""Records a database that the first release wrote, and what that release answered from it.

Run it with a checkout of the release, commit 6e180e3, on the path. It needs `pg_dump`:

    PYTHONPATH=/path/to/release python tests/upkeep/released/record.py

Every import below is the release's, so none follows a later renaming. All data is generated.
"""

import json
import lzma
import os
import pickle
import platform
import subprocess
import tempfile
from datetime import UTC, date, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import numpy as np

from services.core.records import Work
from services.core.settings import settings
from services.counterfactual import Planner
from services.events import xapi
from services.flows.cohorts import weekly, weekly_schedule
from services.flows.outbound import announcements, digests
from services.flows.students import training_schedule
from services.flows.students.answer_logs import read_log
from services.flows.teaching import course_settings
from services.flows.transaction import transaction
from services.flows.upkeep import background, retention
from services.local import moodle
from services.local.simulation import simulate
from services.risk.storage import _LIBRARIES as RISK_LIBRARIES
from services.store import events, jobs, monitoring, outbox
from services.store.tables import metadata
from services.tracing import load_model, training
from services.tracing.network import Shape
from services.tracing.network_fit import Schedule
from tests.support import course, inbound
from tests.support.lms import INSTRUCTOR, LEARNER, TOKEN, running_lms
from tests.support.pages import Page, upload
from tests.support.servers import running_servers
from tests.support.service import Service

HERE = Path(__file__).parent
SECRET_KEY = "a-key-for-the-upgrade-test-and-nothing-else"
# What stands in the recording for two addresses whose ports differ from run to run.
LMS_URL, PUBLIC_URL = "http://lms.invalid", "http://recourse.invalid"

# The courses of the source `lms`. Those with dates ended long ago, so the calendar cannot change them.
FINISHED = "1"  # imported, and reviewed by the rule
REVIEWED = "2"  # a later run of it, sent as events, and reviewed by the risk model
TAUGHT = "3"  # opened over LTI; its students wait at each stage of planning
RECONFIGURED = "4"  # waits to be replanned
GROWN = "5"  # waits for training
EXPORTED = "6"  # made from files that an LMS exports
STARTS = {FINISHED: date(2024, 9, 2), REVIEWED: date(2025, 3, 3), GROWN: date(2025, 3, 3)}

# The networks as released, but narrow, to keep the dump small.
SMALL_RECIPES = {
    "dkt": (Shape(8, window=100), Schedule(8e-3, 0.1, epochs=3, members=2)),
    "dkvmn": (Shape(8, window=100, slots=4), Schedule(5e-3, 0.1, epochs=2)),
    "sakt": (Shape(8, window=100, heads=2), Schedule(2e-3, 0.1, epochs=2)),
}
LMS_EXPORTS = {
    "moodle-questions": """<quiz>
<question type="category"><category><text>$course$/top/Default for DB/SQL/Joins</text></category></question>
<!-- question: 11  -->
<question type="truefalse"><name><text>Outer join</text></name>
  <tags><tag><text>joins</text></tag></tags></question>
<!-- question: 12  -->
<question type="essay"><name><text>Explain</text></name></question>
</quiz>""",
    "moodle-competencies": "Parent,ID,Name,d,e,f,g,h,i,j,Framework,l\n"
    ",db,Databases,,,,,,,,1,\n,keys,Keys,,,,,,,,0,\nkeys,foreign,Foreign keys,,,,,,,,0,\n",
    "case": json.dumps(
        {
            "CFDocument": {"title": "Sets"},
            "CFItems": [{"identifier": "sets", "fullStatement": "Sets & <b>bags</b>, für alle"}],
        }
    ),
}
GRADES = """Last name,First name,Email address,State,Started on,Completed,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00
Ash,Ann,ann@example.edu,Finished,3 March 2025 8:50 AM,3 March 2025 9:00 AM,1.00,1.00,0.00
"""
ANSWER_LOG = "student,question,concept,correct\n" + "".join(
    f"{student},{question},{concept},{int((question + student) % 3 > 0)}\n"
    for student in (1, 2)
    for first, concept in ((100, "fractions"), (200, "averages"), (300, "spread"))
    for question in range(first, first + 4)
)


class Recorder:
    def __init__(self, service, lms, folder):
        self.service, self.lms, self.folder = service, lms, folder
        self.sources, self.links, self.secrets = {}, {}, {"secret_key": SECRET_KEY, "lms_token": TOKEN}

    def run(self, *arguments, on):
        return self.service.run(*arguments, "--source", "lms", "--course", on)

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def send(self, statements):
        self.service.post(self.sources["lms"], statements).raise_for_status()

    def answer(self, student, marks=course.STRUGGLE, hours=0):
        self.send(course.answers(student, marks, course=TAUGHT, hours=hours))

    def launch(self, **visit):
        return Page.open(self.service.http, self.lms.launch(course=TAUGHT, **visit).headers["Location"])

    def connect(self):
        service = self.service
        # High ids, so that nothing which a process has cached from another test can match.
        for number, (name,) in enumerate(service.sql("SELECT sequencename FROM pg_sequences ORDER BY 1")):
            service.sql(f"ALTER SEQUENCE {name} RESTART {900_001 + 10_000 * number}")
        self.secrets["earlier_source_secret"] = self.lms.register()["secret"]
        self.sources["lms"] = service.run("source", "rotate", "lms")
        self.sources |= {kind: service.add_source(kind, kind) for kind in ("canvas", "caliper")}
        service.run("source", "canvas-account", "canvas", inbound.CANVAS_ACCOUNT)
        self.secrets["token"] = service.run("token", "add", "reports")["token"]
        self.secrets["canvas_token"] = service.run("token", "add", "canvas", "--source", "canvas")["token"]
        service.bearer = {"Authorization": f"Bearer {self.secrets['token']}"}
        self.secrets["invitation"] = service.run("lti", "invite", "--source", "canvas", "--url", self.lms.url)
        service.run("lti", "rotate-key")
        self.lms.trust_tool_keys()
        self.lms.add_messenger()
        self.lms.add_messenger("canvas")

    def take_in_every_format(self):
        service, sources = self.service, self.sources
        self.send([moodle.viewed(EXPORTED, 60, "page", 1, inbound.at(0))])
        inbound.interpret()
        service.sql("UPDATE events SET received_at = received_at - interval '2 years'")
        retention.expire()

        ann = {"student": 60, "name": "Ann Ash", "alias": "ann@example.edu"}
        service.import_rows("roster", [ann, {"student": 61, "left": "2025-03-10"}], course=EXPORTED)
        for kind, text in LMS_EXPORTS.items():
            self.run("import", kind, self.file(kind, text), on=EXPORTED)
        grades = self.file("grades.csv", GRADES)
        self.run("import", "moodle-grades", grades, "--quiz", 1, "--questions", "11,12", on=EXPORTED)
        edited, unmarked, voided = (
            moodle.answered(EXPORTED, 60, n, False, inbound.at(n)) for n in (21, 22, 23)
        )
        edited["object"]["definition"]["name"] = {"en": "Outer join"}
        voided["id"] = str(uuid4())
        self.send([edited, unmarked | {"result": {}}, voided, inbound.voiding(voided["id"])])
        past = [json.dumps(moodle.answered(EXPORTED, 60, 12, False, inbound.at(n))) for n in (-9, -8)]
        service.run("backfill", self.file("past.jsonl", "\n".join(past)), "--source", "lms")

        outcome = {"vendor_guid": "bio.1", "object_type": "outcome", "title": "Cells", "canvas_id": 30}
        service.import_rows("canvas-outcomes", [outcome], source="canvas")
        inbound.deliver(
            service,
            sources["canvas"],
            inbound.canvas_enrolment(0, 7, user_uuid="uuid-ann"),
            inbound.outcome_result(2, False),
            inbound.outcome_result(5, False, attempt=2),
        )
        inbound.deliver(
            service,
            sources["caliper"],
            inbound.envelope(caliper_grade(0), caliper_grade(1)),
            inbound.envelope(caliper_grade(2) | {"object": "an-unknown-attempt"}),
        )
        service.settle()

    def import_run(self, key, *, students, weeks, **more_tables):
        """Upload a simulated run as files, with no events."""
        run = simulate(int(key), STARTS[key], students=students, weeks=weeks)
        for kind, rows in (run.tables | as_tables(run.statements) | more_tables).items():
            self.service.import_rows(kind, rows, course=key)

    def train_models(self):
        service = self.service
        self.import_run(FINISHED, students=80, weeks=12)
        run = simulate(int(REVIEWED), STARTS[REVIEWED], students=60, weeks=8)
        course.play_run(service, self.sources["lms"], run)
        with patch.dict(training.SERVICE_RECIPES, SMALL_RECIPES):
            for options in (["starter", "--pin"], ["dkvmn"], ["sakt"], ["dkt", "--pin"]):
                service.settle()
                self.run("train", "tracing", "--kind", *options, on=REVIEWED)
        service.settle()
        assert self.run("train", "risk", "--as-of", STARTS[REVIEWED] + timedelta(7), on=REVIEWED)["promoted"]

        apart = [{"start": STARTS[GROWN], "end": "2025-05-25", "timezone": "Europe/Berlin"}]
        self.import_run(GROWN, students=20, weeks=3, course=apart)
        service.settle()

    def review_weeks(self):
        self.lms.add_webhook()
        self.secrets["webhook_secret"] = self.lms.add_webhook()["secret"]  # the first becomes the earlier one
        self.service.import_rows("roster", [{"student": 7, "role": "teacher"}], course=REVIEWED)
        for week in (1, 2, 4, 5, 6, 8):
            self.run("refresh", "--as-of", STARTS[FINISHED] + timedelta(weeks=week), on=FINISHED)
        today = Page.open(self.service.http, self.run("link", on=REVIEWED)["url"])
        levers = [box["value"] for box in today.follow("Set-up").soup.select("input[name=locked]")]
        for week in (1, 2, 3, 4, 5):
            # With every lever locked, no plan is within reach.
            today.follow("Set-up").press("Save choices", locked=levers if week == 4 else [])
            self.run("configure", "--group-method", "paper" if week == 3 else "search", on=REVIEWED)
            self.run("refresh", "--as-of", STARTS[REVIEWED] + timedelta(weeks=week), on=REVIEWED)
        # The job itself, on a week's last day: it announces the review, and adds newcomers to it.
        with patch.object(announcements, "_STILL_NEWS", timedelta.max):
            weekly.keep_up(course_settings.get_course("lms", REVIEWED).id, STARTS[REVIEWED] + timedelta(48))
        self.service.sql("UPDATE deliveries SET due_at = now()")  # a digest would wait for the morning
        self.service.settle()
        today.follow("Groups").follow("Write to this group").press("Send")
        today.follow("Set-up").press("Save choices", locked=["forum"])
        self.service.settle()

    def teach(self):
        service, lms = self.service, self.lms
        course.set_up(service, course=TAUGHT)
        names = {8: "Ada", 9: "Bo", 10: "Cy", 11: "Di", 12: "Éd <i>O'Neil</i>", 13: "Erased"}
        lms.members = [{"user_id": str(key), "roles": [LEARNER], "name": name} for key, name in names.items()]
        lms.members.append({"user_id": "7", "roles": [INSTRUCTOR], "name": "Tess Teacher"})
        today = self.launch()
        service.import_rows("roster", [{"student": 8, "alias": "ada@example.edu"}], course=TAUGHT)
        for student in names:
            self.answer(student)
        service.settle()
        self.answer(
            9, [(question, True) for question in (*range(20, 26), 30, 31, 30, 31)], hours=1
        )  # achieved
        self.answer(10, [(22, False), (23, False), (10, False), (11, False)], hours=1)  # revised
        self.answer(12, [(41, False), (42, False), (43, False)], hours=1)
        service.settle()
        self.answer(12, [(11, False), (12, False), (13, False)], hours=2)  # pushes a plan out
        service.settle()
        service.run("privacy", "erase", "--source", "lms", "--student", 13, "--yes")

        def page_of(name):
            return today.follow("Students").follow(name)

        page_of("Ada").follow("Share with student").press("Send")
        page_of("Ada").follow("Write to student").press("Send", subject="Hello", text="Do come by.")
        page_of("Ada").press("Useful")
        page_of("Cy").press("Done").press("✓ Done").press("Snooze").press("Wrong", nth=1)
        page_of("Éd").press("Done").press("Not useful", nth=1)
        page_of("Di").press("Not taught yet: Multiplying")
        today.follow("Set-up").follow("Notifications").press("Save digests", weekly=[])
        upload(today, "roster", "student,name\n14,Only in a teacher's file\n")
        digests.queue_daily_digests(datetime.now(UTC) + timedelta(days=1, minutes=3))
        service.settle()
        for text, mishap in (("Refused", ("", 400)), ("Perhaps lost", ("", 500))):
            lms.mishaps = [mishap]
            page_of("Bo").follow("Write to student").press("Send", text=text)
            service.settle()
        self.links = {
            "launched_teacher": today.url,
            "student": self.launch(user="8", roles=[LEARNER], name="Ada").url,
        }

        course.set_up(service, course=RECONFIGURED)
        self.send(course.answers(40, course.STRUGGLE, course=RECONFIGURED))
        self.send(course.answers(41, [(20, True), (21, True), (22, False)], course=RECONFIGURED))
        service.sql("UPDATE channels SET ready_at = now()")
        service.settle()

    def leave_work_waiting(self):
        """Stop as a busy service does. Students 2x answered live, and 3x were imported."""
        service = self.service

        def arrive(live, imported):
            self.answer(live)
            inbound.interpret()
            rows = as_tables(course.answers(imported, course.STRUGGLE, course=TAUGHT))["answers"]
            service.import_rows("answers", rows, course=TAUGHT)

        def finish(kind):
            while service.sql("SELECT 1 FROM jobs WHERE kind = :kind", kind=kind):
                service.drain(kind)

        arrive(20, 30)
        for kind in (Work.TRACE, Work.EXPLAIN, Work.SIZE):
            finish(kind)
        arrive(21, 31)
        finish(Work.TRACE)
        finish(Work.EXPLAIN)
        arrive(22, 32)
        finish(Work.TRACE)
        arrive(23, 33)
        with transaction() as db:  # a worker dies with a job, and another with a webhook
            jobs.claim(db, Work.TRACE, ticket=uuid4(), seconds=0, limit=1, after_course=0)
            outbox.claim(db, timedelta())
            monitoring.note_worker(db, "worker:1", ["cpu", "gpu"], "cpu")
        self.answer(24)
        later = datetime(2025, 4, 28, tzinfo=UTC)  # than the waiting review, which must not depend on it
        self.send([moodle.answered(REVIEWED, 2003, question, False, later) for question in (805, 806, 807)])
        inbound.interpret()

        self.run("configure", "--threshold", 0.8, on=RECONFIGURED)
        training_schedule.schedule()
        # A new model would redo that course's live work as backfill, or not, as the jobs happened to run.
        taught = course_settings.get_course("lms", TAUGHT)
        service.sql("DELETE FROM jobs WHERE kind = 'train_tracing' AND course_id = :id", id=taught.id)
        for key, days in ((FINISHED, 65), (REVIEWED, 52)):
            day = STARTS[key] + timedelta(days)
            with patch.object(weekly_schedule, "today_in", return_value=day), transaction() as db:
                weekly_schedule.schedule_course(db, course_settings.get_course("lms", key))
        service.sql("UPDATE lti_courses SET roster_tried_at = roster_tried_at - interval '1 hour'")
        self.lms.members.append({"user_id": "15", "roles": [LEARNER], "name": "Newly enrolled"})
        self.launch().follow("Students").follow("Ada").follow("Write to student").press("Send", text="Unsent")
        service.sql("UPDATE jobs SET attempts = 5, error = 'It failed.' WHERE kind = 'train_tracing'")

        self.answer(25)
        past = [xapi.to_raw(each, later) for each in course.answers(35, course.STRUGGLE, course=TAUGHT)]
        with transaction() as db:  # as an interrupted `recourse backfill` leaves them
            events.store_events(db, taught.source_id, "xapi", past, backfill=True)
        for name, payload in (
            ("canvas", inbound.outcome_result(9, False, attempt=3)),
            ("caliper", inbound.envelope(caliper_grade(3))),
        ):
            source = self.sources[name]
            service.http.post(source["url"], json=payload, auth=(name, source["secret"])).raise_for_status()
        self.lms.launch_form(course=TAUGHT)  # a login that is under way
        background.save_tallies()

    def stop_the_clock(self):
        """Make what is valid stay valid, and what is due stay due, on whatever day the test runs."""
        service = self.service
        courses = "SELECT sources.name, key FROM courses JOIN sources ON sources.id = source_id ORDER BY 1, 2"
        self.links["teachers"] = {
            f"source={source}&course={key}": service.run("link", "--source", source, "--course", key)["url"]
            for source, key in service.sql(courses)
        }
        self.links["expired"] = self.run("link", "--hours", 0, on=TAUGHT)["url"]
        deadlines = {
            "channels": ["ready_at"],
            "deliveries": ["due_at"],
            "jobs": ["due_at", "leased_until"],
            "lti_invitations": ["expires_at"],
            "lti_keys": ["signs_from", "expires_at"],
            "lti_logins": ["expires_at"],
            "page_links": ["expires_at"],
            "plans": ["set_aside_until"],
            "source_secrets": ["expires_at"],
        }
        for table, columns in deadlines.items():
            for column in columns:
                shift = f"CASE WHEN {column} > now() THEN interval '100 years' ELSE interval '-2 years' END"
                service.sql(f"UPDATE {table} SET {column} = {column} + {shift}")

    def check_variety(self):
        def values(column, table):
            return {value for (value,) in self.service.sql(f"SELECT DISTINCT {column} FROM {table}")}

        assert not [table for table in metadata.tables if not values("1", table)]
        expected = {
            ("format", "events"): {"xapi", "caliper", "canvas"},
            ("body = ''", "events"): {True, False},
            ("rejection IS NULL", "interpretations"): {True, False},
            ("state", "plans"): {"open", "achieved", "unconfirmed"},
            ("revision > 1", "plans"): {True, False},
            ("verdict", "plans"): {"useful", "not_useful", "wrong", "done", "snoozed"},
            ("kind", "tracing_models"): {"starter", "dkt", "dkvmn", "sakt"},
            ("basis", "reviews"): {"model", "rule"},
            ("details->>'name' LIKE 'Stuck on %'", "review_groups"): {True, False},
            ("details->'plan'->>'within_reach'", "review_groups"): {"true", "false"},
            ("plan IS NULL", "risks"): {True, False},
            ("added_on IS NULL", "risks"): {True, False},
            ("follow_up", "risks"): {"kept", "others"},
            ("kind", "deliveries"): {"message", "digest", "webhook"},
            ("state", "deliveries"): {"pending", "sending", "sent", "failed", "uncertain"},
            ("kind", "jobs"): {"replan", "trace", "explain", "size", "train_tracing", "weekly", "roster"},
            ("kind", "jobs WHERE backfill"): {"trace", "explain", "size"},
            ("kind", "jobs WHERE NOT backfill"): {"trace", "explain", "size"},
        }
        lacking = {where: wanted - values(*where) for where, wanted in expected.items()}
        assert not any(lacking.values()), lacking

    def dump(self):
        url = settings().database_url.get_secret_value()
        options = ["--no-owner", "--no-privileges", "--rows-per-insert=1000"]
        lines = subprocess.check_output(["pg_dump", *options, url], text=True).splitlines(keepends=True)
        for_psql_or_newer_servers = ("\\restrict", "\\unrestrict", "SET transaction_timeout")
        return "".join(line for line in lines if not line.startswith(for_psql_or_newer_servers))

    def get(self, url):
        return self.service.http.get(url, headers=self.service.bearer).raise_for_status()

    def api_answers(self, courses=None, lists=("plans", "risks", "groups")):
        urls = [f"/api/v1/{name}?{query}" for query in courses or self.links["teachers"] for name in lists]
        return {url: self.get(url).json() for url in urls}

    def command_answers(self):
        commands = [
            "privacy export --source lms --student ada@example.edu",
            "privacy export --source lms --student 2003",
            "source list",
            "lti list",
            "channel list",
            "deliveries failed",
            "jobs failed",
            f"models list --source lms --course {REVIEWED}",
            f"configure --source lms --course {RECONFIGURED}",
        ]
        return {command: self.service.run(*command.split()) for command in commands}

    def review_answers(self):
        """The API's answers for each stored review, as if it were the one shown."""
        reviews = """SELECT reviews.id, key FROM reviews JOIN courses ON courses.id = course_id
                     ORDER BY shown, reviews.id"""  # the shown ones last, which puts them back
        found = {}
        for review_id, key in self.service.sql(reviews):
            same_course = "course_id = (SELECT course_id FROM reviews WHERE id = :id)"
            self.service.sql(f"UPDATE reviews SET shown = false WHERE {same_course}", id=review_id)
            self.service.sql("UPDATE reviews SET shown = true WHERE id = :id", id=review_id)
            found[review_id] = self.api_answers([f"source=lms&course={key}"], ("risks", "groups"))
        return found

    def page_answers(self):
        """The text of one page of each kind, the drafts of notes, and the CSV exports."""
        pages = {}
        for link in (*self.links["teachers"].values(), self.links["student"]):
            pages |= Page.open(self.service.http, link).crawl()
        assert {page.status for page in pages.values()} == {200}
        return {
            "pages": {url: page.text for url, page in pages.items() if ".csv" not in url},
            "drafts": {
                url: page.soup.textarea.get_text() for url, page in pages.items() if page.soup.textarea
            },
            "exports": {url: page.response.text for url, page in pages.items() if ".csv" in url},
        }

    def predictions(self):
        log = read_log(self.file("answers.csv", ANSWER_LOG))
        mastery = {}
        for model_id, weights in self.service.sql("SELECT id, weights FROM tracing_models"):
            traces = Planner(load_model(weights), log.syllabus).trace(list(log.histories.values()))
            mastery[model_id] = [dict(trace.mastery) for trace in traces]
        [(pickled,)] = self.service.sql("SELECT pickled FROM risk_models")
        model = pickle.loads(pickled)
        width = next(len(part.means_) for _, part in model.parts.values() if hasattr(part, "means_"))
        features = np.random.default_rng(0).random((8, width)).round(2)
        return {
            "answer_log": ANSWER_LOG,
            "mastery": mastery,
            "features": features.tolist(),
            "risks": model.risk(features).tolist(),
            "python": platform.python_version_tuple()[:2],
            "libraries": {name: version(name) for name in RISK_LIBRARIES},
        }

    def finish_waiting_work(self):
        self.lms.webhooks.clear()
        self.lms.messages.clear()
        self.service.run("jobs", "retry")
        self.service.settle()
        # The webhook whose worker died has paused its channel.
        self.service.sql("UPDATE channels SET ready_at = now(); UPDATE deliveries SET due_at = now()")
        self.service.settle()
        return {
            "api": self.api_answers(),
            "webhooks": [json.loads(body) for body, _ in self.lms.webhooks],
            "messages": self.lms.messages,
        }

    def save(self, name, text):
        text = text.replace(self.lms.url, LMS_URL).replace(settings().public_url, PUBLIC_URL)
        (HERE / name).write_bytes(lzma.compress(text.encode(), preset=9))

    def record(self):
        self.connect()
        self.take_in_every_format()
        self.train_models()
        self.review_weeks()
        self.teach()
        self.leave_work_waiting()
        self.stop_the_clock()
        self.check_variety()
        self.save("database.sql.xz", self.dump())
        recording = {
            "secrets": self.secrets,
            "sources": self.sources,
            "links": self.links,
            "roster": self.lms.members,
            "commands": self.command_answers(),  # first, since reading adds to the audit log
            "api": self.api_answers(),
            "jwks": self.get("/lti/jwks").json(),
            "reviews": self.review_answers(),
            **self.page_answers(),
            "predictions": self.predictions(),
            "after_waiting_work": self.finish_waiting_work(),
        }
        self.save("recording.json.xz", json.dumps(recording, indent=1))


def caliper_grade(minute):
    return inbound.graded(minute, 0, {"id": f"item-{minute}", "type": "AssessmentItem", "isPartOf": "quiz-1"})


def as_tables(statements):
    """The rows of the files that say what these simulated statements do."""
    tables = {"answers": [], "activity": [], "scores": []}
    for statement in statements:
        row = {"student": statement["actor"]["account"]["name"], "time": statement["timestamp"]}
        address, result = statement["object"]["id"], statement.get("result", {})
        item = address.rpartition("=")[2]
        if score := result.get("score"):
            tables["scores"].append(row | {"assessment": item, "score": score["raw"], "max": score["max"]})
        elif result:
            tables["answers"].append(row | {"question": item, "correct": result["success"]})
        else:
            tables["activity"].append(row | {"type": address.split("/")[-2]})
    return tables


def main():
    os.environ.update(RECOURSE_SECRET_KEY=SECRET_KEY, PGTZ="UTC", no_proxy="*")
    with tempfile.TemporaryDirectory() as folder, running_servers(Path(folder)):
        service = Service()
        assert service.sql("TABLE alembic_version") == [("0001",)], "Put the release on PYTHONPATH."
        with running_lms(service) as lms:
            Recorder(service, lms, Path(folder)).record()


if __name__ == "__main__":
    main()
