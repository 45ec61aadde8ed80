"""Commands that run the whole service on this machine."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from services.cli.shared import console, progress_bars
from services.core.errors import RecourseError

if TYPE_CHECKING:
    from services.local.stack import Stack

app = typer.Typer()
PortOption = Annotated[int | None, typer.Option(min=0, max=65535, help="By default 8000, or a free one.")]
_WATCH_SECONDS = 3
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@app.command()
def up(port: PortOption = None) -> None:
    """Run a private PostgreSQL and Redis, the web server, workers and beat, until Ctrl-C."""
    with _started(port) as stack:
        _watch(stack)


@app.command()
def demo(
    port: PortOption = None,
    leave: Annotated[bool, typer.Option("--exit", help="Stop once the plans are printed.")] = False,
) -> None:
    """Run everything as `up` does, and play a simulated course through it."""
    with _started(port) as stack:
        from services.local import demo

        if demo.is_played():
            print("Reusing the demo's data.")
        else:
            with progress_bars() as report:
                demo.play(stack, report)
        student = demo.featured_student()
        _print_plans(demo.SOURCE, str(demo.COURSE))
        _print_links(demo.SOURCE, str(demo.COURSE), student)
        if leave:
            print("The links work while `recourse demo` or `recourse up` runs at that address.")
        else:
            print("Open the student's page, or send a plan: a simulated student practises, and ticks appear.")
            _watch(stack, demo.practising_students(stack, student).take_a_turn)


def _print_plans(source: str, key: str) -> None:
    from services.flows import course_settings
    from services.flows.teaching import group_page, student_pages

    course = course_settings.get_course(source, key)
    students = student_pages.load_first_students(course)
    groups, out = group_page.load_groups_page(course).groups, console()
    out.print(f"\n{course.name}: study plans", style="bold")
    for plan in [student.plans[0] for student in students if student.plans][:5]:
        out.print(f"\n{plan.student_name} is stuck on {plan.target_name}.", style="cyan")
        out.print(f"{plan.instruction()}\n{plan.expectation()}", soft_wrap=True)
    out.print("\nGroup plans", style="bold")
    for card in groups:
        out.print(f"\n{card.group.name} ({card.members.total} students)", style="cyan")
        out.print(card.group.plan.sentence, soft_wrap=True)


def _print_links(source: str, key: str, student: str) -> None:
    from services.flows.people.access import add_link

    print(f"\nThe teacher's pages: {add_link(source, key, timedelta(days=1)).url}")
    print(f"A student's page: {add_link(source, key, timedelta(days=1), student=student).url}", flush=True)


@contextmanager
def _started(port: int | None) -> Iterator["Stack"]:
    from services.core.settings import home
    from services.flows.upkeep.operations import local_disk_fault
    from services.local.stack import running_stack

    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    print(f"Starting Recourse, with its data and logs in {home()}", flush=True)
    try:
        with suppress(KeyboardInterrupt), running_stack(home(), port) as stack:
            yield stack
    except (RecourseError, OSError) as error:
        if fault := local_disk_fault():  # which the logs may have had no room to say
            raise RecourseError(f"{error}\n{fault}") from None
        raise


def _interrupt(*_: object) -> None:
    # A second Ctrl-C must not cut the clean-up short.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):  # after a hang-up there is no terminal
        os.write(2, b"\nStopping...\n")
    raise KeyboardInterrupt


def _watch(stack: "Stack", meanwhile: Callable[[], object] = lambda: None) -> None:
    print(f"Recourse is running at {stack.url}. Press Ctrl-C to stop it.", flush=True)
    while True:
        stack.check()
        time.sleep(_WATCH_SECONDS)
        meanwhile()
