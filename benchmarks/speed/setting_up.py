"""Work in several steps: uploads and their undoing, edits to concepts, a pilot, and a student's buttons."""

from pathlib import Path

from benchmarks.speed import files
from benchmarks.speed.courses import Invented
from benchmarks.speed.operating import place
from benchmarks.speed.stopwatch import Stopwatch
from benchmarks.stack import SOURCE
from services.core.records import WorkKind
from services.local.client import write_table
from tests.support.pages import Page, preview, upload


def upload_and_undo(watch: Stopwatch, course: Invented, home: Page, folder: Path) -> None:
    scores = [row | {"assessment": f"mock {row['assessment']}"} for row in course.tables["scores"]]
    content = (path := write_table(folder / "mock.csv", scores)).read_text()
    preview(home, "scores", content).press("Cancel")
    upload(home, "scores", content).follow("Undo").press("Undo")
    here = place(course.key)
    with watch.case("a preview"):
        watch.run("import", "scores", path, *here, "--dry-run")
    with watch.case(None):
        watch.run("import", "scores", path, *here)
    watch.run("imports", "undo", watch.run("imports", "list", *here)["items"][0]["id"], *here)
    watch.drop_jobs()


def edit_concepts(watch: Stopwatch, course: Invented, home: Page) -> None:
    concepts = home.follow("Set-up").follow("Concepts")
    first, second, third = concepts.form("Merge")[1]["key"][:3]
    concepts.press("Merge", concept=[first, second]).press("Merge").press("Restore")
    concepts.press("Delete", concept=[third]).press("Delete").press("Restore")
    watch.http.post(f"{home.url}setup/concepts/notices", data={"up_to": 1})
    watch.drop_jobs()


def suggest_concepts(watch: Stopwatch, course: Invented, folder: Path) -> None:
    """In a course of its own, which has as many questions and no concepts."""
    texts = files.write_question_texts(course, folder)
    with watch.case(None):
        watch.run("import", "questions", texts, *place("unmapped"))
        watch.settle(WorkKind.REPLAN)
    watch.settle(WorkKind.SUGGEST)
    watch.drop_jobs()


def run_pilot(watch: Stopwatch, course: Invented, home: Page) -> None:
    here = place(course.key)
    with watch.case("a pilot"):
        watch.run("configure", *here, "--pilot", 0.5)
    watch.run("pilot", *here)
    for name in ("pilots", "pilot_results"):
        watch.schedule(name)
    for path in ("pilot", "pilot/effects", "pilot/pooled"):
        watch.http.get(
            f"/api/v1/{path}", params={"source": SOURCE, "course": course.key}, headers=watch.bearer
        )
    watch.http.get(f"{home.url}pilot")
    watch.http.post(f"{home.url}setup/pilot/stop")
    watch.drop_jobs()


def act_as_student(watch: Stopwatch, course: Invented) -> None:
    here = place(course.key)
    with watch.case(None):
        watch.run("configure", *here, "--self-service", "on")
        watch.settle()
        plans = watch.items("plans", source=SOURCE, course=course.key)
        student = next(plan["student"] for plan in plans if plan["steps"][-1]["practice"])
        address = watch.run("link", *here, "--student", student)["url"]
    own = Page.open(watch.http, address)
    watch.http.get(f"{address}version")
    stuck = own.soup.select_one("form[action$='/stuck']")["action"]
    taking_back = Page(watch.http, watch.http.post(stuck, data={"text": "Help."}, follow_redirects=True))
    watch.http.post(taking_back.soup.select_one("form[action$='/take-back']")["action"])
    watch.http.get(f"{address}opt-out")
    for opted_out in ("yes", "no"):
        with watch.planning():
            watch.http.post(f"{address}opt-out", data={"opted_out": opted_out})
    watch.drop_jobs()


def place_statements(watch: Stopwatch) -> None:
    watch.add_source("content", "xapi")
    watch.run("source", "name-course", "content", "--course", "geology")
    watch.run("source", "named-courses", "content")
    watch.run("source", "forget-course", "content")
    watch.run("source", "allow-origins", "content", "https://content.example.edu")
