"""Child processes that log to a file and never outlive their parent."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from services.core.errors import RecourseError

_START_SECONDS = 120
_STOP_SECONDS = 10


@dataclass
class Process:
    name: str
    command: Sequence[str | Path]
    home: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    stop_signal: signal.Signals = signal.SIGTERM
    orphan_signal: signal.Signals | None = None  # if we are killed; by default the same
    privileges: Sequence[str] = ()  # options for `setpriv`
    child: subprocess.Popen[bytes] = field(init=False)

    @property
    def log(self) -> Path:
        return self.home / "logs" / f"{self.name}.log"

    def start(self) -> None:
        orphaned = self.orphan_signal or self.stop_signal
        # On Linux the kernel stops the child even if we are killed outright.
        guard = ["setpriv", *self.privileges, "--pdeathsig", orphaned.name] if shutil.which("setpriv") else []
        self.log.parent.mkdir(mode=0o700, exist_ok=True)
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                [*guard, *self.command],
                env={**os.environ, **self.environment},
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,  # Ctrl-C reaches us alone; a new session would also undo `nice`
            )

    def check(self) -> None:
        if self.child.poll() is not None:
            raise self.failure("stopped")

    def failure(self, what: str) -> RecourseError:
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])
        return RecourseError(f"{self.name} {what}. The end of {self.log}:\n{tail}")

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {_START_SECONDS} s")
            time.sleep(0.05)


def stop_together(processes: Sequence[Process]) -> None:
    for process in processes:
        process.child.send_signal(process.stop_signal)
    deadline = time.monotonic() + _STOP_SECONDS
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.child.wait(max(0, deadline - time.monotonic()))
        with suppress(ProcessLookupError):
            os.killpg(process.child.pid, signal.SIGKILL)
        process.child.wait()
    # Their own children were killed with them, and are gone once the system has collected them.
    deadline = time.monotonic() + 3
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            while time.monotonic() < deadline:
                os.killpg(process.child.pid, 0)
                time.sleep(0.02)


def free_port(wanted: int = 0) -> int:
    """The wanted port, or any with 0. Raises OSError if it is taken."""
    with socket.create_server(("127.0.0.1", wanted)) as probe:
        return probe.getsockname()[1]
