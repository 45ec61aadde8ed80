"""What senders, API clients, probes, teachers and students do over HTTP."""

import random
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.speed import files
from benchmarks.speed.courses import Invented
from benchmarks.speed.stopwatch import REFUSED, Stopwatch
from benchmarks.stack import SOURCE
from services.core.note_kinds import ReferralOutcome
from services.core.records import WorkKind
from services.local import moodle
from tests.support import inbound
from tests.support.lms import LEARNER, Lms, Visit
from tests.support.pages import Page

REPEATS = 20
LISTINGS = (
    "plans",
    "groups",
    "risks",
    "courses",
    "students",
    "questions",
    "reteach",
    "follow-up",
    "referrals",
)
OPEN_PATHS = ("/", "/healthz", "/readyz", "/metrics", "/lti/jwks", "/api/docs/openapi.json")


def send_events(watch: Stopwatch, course: Invented, seed: int) -> None:
    source, rng, numbers = watch.add_source(), random.Random(seed), count()
    students, questions = course.column("roster", "student"), list(course.quiz_of.items())
    bearer = {"Authorization": f"Bearer {source['secret']}"}

    def wrong_answer(student: int) -> moodle.Statement:
        now = datetime.now(UTC) + timedelta(seconds=next(numbers))
        question, quiz = rng.choice(questions)  # in another quiz, it would change classmates' plans too
        return moodle.answered(course.key, student, question, False, now, quiz=quiz)

    def view() -> moodle.Statement:
        return moodle.viewed(course.key, rng.choice(students), "page", next(numbers), datetime.now(UTC))

    for case, senders in {
        "one answer": students[1:],
        "one answer, the longest history": students[:1],
    }.items():
        for _ in range(REPEATS // 2):
            with watch.case("one statement"):
                watch.post(source, [wrong_answer(rng.choice(senders))])
            with watch.case(case):
                watch.settle()
    for number in range(REPEATS):
        with watch.case("100 statements"):
            watch.post(source, [view() for _ in range(100)])
            watch.settle()
        watch.http.get(f"{source['url']}/about")
        watch.http.put(f"{source['url']}/statements?statementId={number}", json=view(), headers=bearer)
        others = {
            "Caliper": inbound.envelope(inbound.graded(number, 1, "essay")),
            "Canvas": inbound.outcome_result(number, True),
        }
        for case, event in others.items():
            with watch.case(case):
                watch.http.post(source["url"], json=event, headers=bearer)
        with watch.case(None):
            watch.settle()


def call_the_api(watch: Stopwatch, course: Invented) -> None:
    query, student = {"source": SOURCE, "course": course.key}, course.column("roster", "student")[0]
    for _ in range(REPEATS):
        for path in (*OPEN_PATHS, "/static/recourse.css"):
            watch.http.get(path)
        for what in LISTINGS:
            watch.http.get(f"/api/v1/{what}", params=query, headers=watch.bearer)
        with watch.case("one student"):
            for what in ("plans", "risks"):
                watch.http.get(f"/api/v1/{what}", params=query | {"student": student}, headers=watch.bearer)


def connect(watch: Stopwatch, lms: Lms, course: Invented, other: Invented) -> str:
    """Returns the address of the pages of a teacher of both courses."""
    invitation = watch.run("lti", "invite", "--source", SOURCE, "--url", lms.url)["url"]
    asking = {"openid_configuration": f"{lms.url}/openid-configuration", "registration_token": "one-time"}
    watch.http.get(invitation, params=asking)
    watch.sql("DELETE FROM lti_platforms")
    lms.register(source=SOURCE)
    lms.add_messenger(SOURCE)
    lms.trust_tool_keys()
    lms.page_size = 100
    roster = course.tables["roster"]
    lms.members = [
        {"user_id": str(row["student"]), "name": row["name"], "roles": [LEARNER]} for row in roster
    ]
    for _ in range(REPEATS):
        pages = lms.launch(course=course.key).headers["Location"]
        address, _, fields = lms.login_url(Visit()).partition("?")
        watch.http.post(
            address, content=fields, headers={"Content-Type": "application/x-www-form-urlencoded"}
        )
        with watch.case(REFUSED):
            watch.http.get("/lti/launch")
    with watch.case("the class"):
        watch.settle(WorkKind.ROSTER)
    lms.launch(course=other.key)
    return pages


def read_pages(watch: Stopwatch, lms: Lms, course: Invented, address: str) -> None:
    student = str(course.column("roster", "student")[0])
    learner = lms.launch(course=course.key, user=student, roles=(LEARNER,), name=None).headers["Location"]
    for url in (*_crawl(watch, address), learner):
        for _ in range(REPEATS):
            watch.http.get(url)
    own = "SELECT e.id FROM enrolments e JOIN courses ON courses.id = course_id WHERE key = :key"
    ageing = f"UPDATE plans SET opened_at = opened_at - interval '30 days' WHERE enrolment_id IN ({own})"
    watch.sql(ageing, key=course.key)
    with watch.case("plans a month old"):
        for _ in range(5):
            watch.http.get(f"{address}model")


def submit_forms(watch: Stopwatch, course: Invented, address: str, folder: Path) -> None:
    """Each form that the pages lead to, as it stands unless it needs filling in. Some bring up others."""
    concepts = course.column("concepts", "concept")
    filled: dict[str, dict[str, Any]] = {
        "questions": {"concept": concepts[0], "question": "5", "scope": "ticked"},
        "links": {"from": concepts[0], "to": concepts[-1], "kind": "related"},
        "uploads": {"kind": "scores"},
        "private-notes": {"text": "Spoke after class."},
        "referrals": {"text": "Has missed three weeks."},
        "close": {"outcome": next(iter(ReferralOutcome))},
        "send": {"subject": "This week", "text": "Try these. " * 50},
    }
    upload = {"file": ("scores.csv", files.write_tables(course, folder)["scores"].read_bytes())}
    for turn in range(3):
        filled["new"] = {"name": "Practice", "key": f"practice-{turn}"}
        filled["draft"] = {"template_name": f"Week {turn}"}
        # A draft goes before the forms that close its plan, and a student is made staff last.
        forms = _forms(watch, address).values()
        for url, fields in sorted(forms, key=lambda form: ("/send" not in form[0], "/staff" in form[0])):
            if (last := url.partition("?")[0].rpartition("/")[2]) == "take-back":
                continue  # other forms may have closed its plan
            sent = {"data": fields | filled.get(last, {}), "files": upload if last == "uploads" else None}
            with watch.planning() if last == "drop" else nullcontext():
                watch.http.post(url, **sent)
                if last == "drop":
                    watch.http.post(f"{url.partition('/plans/')[0]}/restore", **sent)
            watch.drop_jobs()
        with watch.case("a group's messages"):
            watch.settle(WorkKind.DELIVER)
        last_one = "id = (SELECT max(id) FROM deliveries)"
        watch.sql(f"UPDATE deliveries SET state = 'failed', error = 'Refused.' WHERE {last_one}")


def _crawl(watch: Stopwatch, address: str) -> dict[str, Page]:
    with watch.case(None):
        return Page.open(watch.http, address).crawl()


def _forms(watch: Stopwatch, address: str) -> dict[str, tuple[str, dict[str, Any]]]:
    """One of each kind, by its first button. Of notes, it is the one with the most recipients."""
    found = [
        page.form(button.get_text())
        for page in _crawl(watch, address).values()
        for button in reversed(page.soup.select("form[method=post] button")[:20])
    ]
    found.sort(key=lambda form: len(form[1].get("to", ())))
    return {url.translate(dict.fromkeys(b"0123456789")): (url, fields) for url, fields in found}
