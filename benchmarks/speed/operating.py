"""What an operator and a researcher do with the `recourse` command, and the work that it leads to."""

import gc
import subprocess
import time
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.commands import RECOURSE
from benchmarks.speed import files
from benchmarks.speed.courses import Invented
from benchmarks.speed.stopwatch import Stopwatch
from benchmarks.stack import SOURCE, import_rows
from services.flows.students import planning
from services.local.client import write_table
from tests.support.lms import Lms


def place(course: str) -> tuple[str, ...]:
    return "--source", SOURCE, "--course", course


def start_as_a_worker_does() -> None:
    from worker.tasks import HANDLERS, SCHEDULERS

    for name in (*HANDLERS.values(), *SCHEDULERS.values()):
        resolve_name(name)
    planning.use_one_thread()
    gc.freeze()


def load(watch: Stopwatch, earlier: Invented, course: Invented, folder: Path) -> None:
    for kind, rows in earlier.tables.items():
        import_rows(kind, rows, earlier.key)
    for kind, path in files.write_tables(course, folder).items():
        with watch.case(kind):
            watch.run("import", kind, path, *place(course.key))
    watch.run("backfill", files.write_statements(course, folder), "--source", SOURCE)
    watch.sql("ANALYZE")  # as autovacuum soon would


def train_and_plan(watch: Stopwatch, course: Invented) -> None:
    """The class is planned once, under the last of its models, and only then reviewed."""
    here = place(course.key)
    trained = watch.run("train", "tracing", *here, "--kind", "starter", "--pin")
    watch.run("models", "rollback", *here)
    watch.run("models", "pin", trained["version"], *here)
    watch.run("models", "unpin", *here)
    watch.run("models", "list", *here)
    watch.run("configure", *here, "--threshold", 0.6)
    watch.drop_jobs(but=course.key)
    with watch.case("the class"):
        watch.settle()
    watch.run("train", "risk", *here)
    watch.run("refresh", *here)


def run_schedulers(watch: Stopwatch, course: Invented) -> None:
    from worker.tasks import SCHEDULERS

    watch.sql("UPDATE curricula SET answers_at_training = 0")
    watch.sql("UPDATE reviews SET checked_at = checked_at - interval '1 day', inputs = ''")
    for name in SCHEDULERS:
        watch.schedule(name)
    watch.drop_jobs(but=course.key)
    with watch.case("the class"):
        watch.settle()
    watch.drop_jobs()


def look_after(watch: Stopwatch, course: Invented) -> None:
    here, students = place(course.key), course.column("roster", "student")
    for _ in range(5):
        watch.command("--help")
        watch.run("status")
    for command in (
        "migrate",
        "jobs failed",
        "jobs retry",
        "audit",
        "source list",
        "token add x",
        "token revoke x",
    ):
        watch.run(*command.split())
    watch.run("link", *here)
    watch.run("doctor", *here)
    with watch.case("every course"):
        watch.run("doctor")
    watch.add_source("canvas", "canvas")
    watch.run("source", "canvas-account", "canvas", "")
    watch.run("privacy", "export", "--source", SOURCE, "--student", students[1])
    watch.run("privacy", "erase", "--source", SOURCE, "--student", students[1], "--yes")
    watch.run("replay", *here)


def disconnect(watch: Stopwatch, lms: Lms, course: Invented) -> None:
    watch.run("lti", "settings", "--source", SOURCE)
    watch.run("lti", "roster", *place(course.key))
    for command in ("lti rotate-key", "reencrypt", "deliveries failed", "deliveries resend"):
        watch.run(*command.split())
    watch.run("channel", "test", "--source", SOURCE, "--to", 7)
    lms.add_webhook(SOURCE)
    channel = watch.run("channel", "list")[0]["id"]
    watch.run("channel", "disable", channel)
    watch.run("channel", "enable", channel)
    watch.run("lti", "remove", watch.run("lti", "list")[0]["id"])


def import_exports(watch: Stopwatch, course: Invented, folder: Path) -> None:
    for kind, path in files.write_exports(course, folder).items():
        options = files.GRADES_OPTIONS if kind == "moodle-grades" else ()
        with watch.case(kind):
            watch.run("import", kind, path, *place(course.key), *options)


def explain(watch: Stopwatch, course: Invented, folder: Path) -> None:
    tables = files.write_tables(course, folder)
    watch.run("explain", tables["answers"], "--questions", tables["questions"], "--links", tables["links"])


def check_fairness(watch: Stopwatch, earlier: Invented, folder: Path) -> None:
    bands = [{"student": student, "band": student % 3} for student in earlier.column("roster", "student")]
    watch.run("fairness", write_table(folder / "bands.csv", bands), *place(earlier.key))


def start_up(watch: Stopwatch, home: Path) -> None:
    """Until it says that it is running."""
    started = time.perf_counter()
    command = ["env", f"RECOURSE_HOME={home}", RECOURSE, "up", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as up:
        next(line for line in up.stdout or () if "is running" in line)
        watch.note("recourse up", time.perf_counter() - started)
        up.terminate()
