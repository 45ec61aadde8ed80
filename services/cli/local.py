"""Commands that run the whole service on this machine."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from services.cli.shared import console, progress_bars

if TYPE_CHECKING:
    from services.local.stack import Stack

app = typer.Typer()
PortOption = Annotated[int | None, typer.Option(min=0, max=65535, help="By default 8000, or a free one.")]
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
        _print_plans(demo.SOURCE, str(demo.COURSE))
        if leave:
            print("The link works while `recourse demo` or `recourse up` runs at that address.")
        else:
            _watch(stack)


def _print_plans(source: str, key: str) -> None:
    from services.flows import course_settings
    from services.flows.people import access
    from services.flows.teaching import teacher_pages

    course = course_settings.get_course(source, key)
    students = teacher_pages.load_student_list_page(course).students.items
    review, out = teacher_pages.load_groups_page(course).review, console()
    out.print(f"\n{course.name}: study plans", style="bold")
    for plan in [student.plans[0] for student in students if student.plans][:5]:
        out.print(f"\n{plan.student_name} is stuck on {plan.target_name}.", style="cyan")
        out.print(f"{plan.instruction()}\n{plan.expectation()}", soft_wrap=True)
    out.print("\nGroup plans", style="bold")
    for group in review.groups if review else ():
        out.print(f"\n{group.name} ({len(group.members)} students)", style="cyan")
        out.print(group.plan.sentence, soft_wrap=True)
    print(f"\nThe teacher's pages: {access.add_link(source, key, timedelta(days=1)).url}", flush=True)


@contextmanager
def _started(port: int | None) -> Iterator["Stack"]:
    from services.core.settings import home
    from services.local.stack import running_stack

    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    print(f"Starting Recourse, with its data and logs in {home()}", flush=True)
    with suppress(KeyboardInterrupt), running_stack(home(), port) as stack:
        yield stack


def _interrupt(*_: object) -> None:
    # A second Ctrl-C must not cut the clean-up short.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):  # after a hang-up there is no terminal
        os.write(2, b"\nStopping...\n")
    raise KeyboardInterrupt


def _watch(stack: "Stack") -> None:
    print(f"Recourse is running at {stack.url}. Press Ctrl-C to stop it.", flush=True)
    while True:
        stack.check()
        time.sleep(1)
