"""Commands that run the whole service on this machine."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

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
    from services.local import demo

    with _started(port) as stack:
        demo.play(stack)
        demo.print_plans()
        if not leave:
            _watch(stack)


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
    raise KeyboardInterrupt


def _watch(stack: "Stack") -> None:
    print(f"Recourse is running at {stack.url}. Press Ctrl-C to stop it.", flush=True)
    while True:
        stack.check()
        time.sleep(1)
