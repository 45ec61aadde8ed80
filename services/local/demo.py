"""Plays a simulated course, and a finished run before it, through the real webhook and workers."""

import tempfile
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from services.core.errors import InputError, NotFoundError
from services.core.progress import Progress
from services.core.records import SourceKind
from services.core.settings import home
from services.flows import course_settings
from services.flows.cohorts import weekly_schedule
from services.flows.inbound import imports
from services.flows.people import access
from services.flows.students import training_schedule
from services.flows.students.study_plans import read_plans
from services.flows.teaching import student_pages, today_page
from services.local.client import Sender, wait_until_idle, write_table
from services.local.practice import PractisingStudents, send_first_plan
from services.local.simulation import WEEKS, SimulatedRun, simulate
from services.local.stack import Stack
from services.store.database import snapshot

SOURCE = "demo"
EARLIER_COURSE, COURSE = 1, 2
WEEKS_GONE = 7
_BATCH = 500
_PLANS_SENT, _TURNS = 6, 6


def is_played() -> bool:
    return _played().exists()


def play(stack: Stack, report: Progress) -> None:
    """Load both runs, and send some plans. It is safe to repeat: the same events and files change nothing."""
    start = _first_day()
    with suppress(InputError):
        access.add_source(SOURCE, SourceKind.MOODLE)
    sender = _sender(stack)
    runs = {
        "Last term's run": simulate(EARLIER_COURSE, start - timedelta(weeks=26), students=180, weeks=WEEKS),
        "This term so far": simulate(COURSE, start, students=60, weeks=WEEKS_GONE),
    }
    for stage, run in runs.items():
        _upload(run)
        for sent in range(0, len(run.statements), _BATCH):
            sender.post(run.statements[sent : sent + _BATCH])
            report(f"{stage}: sending events", min(sent + _BATCH, len(run.statements)), len(run.statements))
    _wait(stack, "Tracing mastery and making study plans", report)
    # Beat would get to these within minutes.
    training_schedule.schedule()
    weekly_schedule.schedule()
    _wait(stack, "Training models and making group plans", report)
    _send_and_practise(stack, report)
    _played().touch()


def featured_student() -> str:
    """Choose whose page the demo links to: someone who has yet to open their plan, if there is one."""
    with snapshot() as db:
        plans = read_plans(db, course_settings.get_course(SOURCE, str(COURSE)))
    return max(plans, key=lambda plan: (plan.sent is not None, plan.seen is None)).student


def practising_students(stack: Stack, featured: str) -> PractisingStudents:
    course = course_settings.get_course(SOURCE, str(COURSE))
    return PractisingStudents(stack, _sender(stack), SOURCE, course, visitor_plays=featured)


def _send_and_practise(stack: Stack, report: Progress) -> None:
    """Send a few students their plans, and let all but one practise."""
    course = course_settings.get_course(SOURCE, str(COURSE))
    students = student_pages.load_first_students(course)
    # The first five stay on Today, for the visitor to send.
    with_work = [
        each for each in students[today_page.FIRST_STUDENTS :] if each.plans and each.plans[0].answers_asked
    ]
    featured, *others = with_work[:_PLANS_SENT]
    for student in (featured, *others):
        send_first_plan(course, student)
    practising = practising_students(stack, featured.key)
    for turn in range(1, _TURNS + 1):
        practising.take_a_turn()
        wait_until_idle(stack)
        report("Sending plans, and practising", turn, _TURNS)


def _played() -> Path:
    return home() / "demo-played"


def _sender(stack: Stack) -> Sender:
    return Sender(stack, access.rotate_source(SOURCE, timedelta(0)))


def _first_day() -> date:
    with suppress(NotFoundError):
        if stored := course_settings.get_course(SOURCE, str(COURSE)).starts_on:
            return stored
    return datetime.now(UTC).date() - timedelta(weeks=WEEKS_GONE)


def _upload(run: SimulatedRun) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for kind, rows in run.tables.items():
            imports.import_file(kind, write_table(Path(folder) / f"{kind}.csv", rows), SOURCE, run.course)


def _wait(stack: Stack, stage: str, report: Progress) -> None:
    most = 1

    def show(pending: int) -> None:
        nonlocal most
        most = max(most, pending)
        report(stage, most - pending, most)

    wait_until_idle(stack, show)
