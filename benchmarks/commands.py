"""Running the `recourse` command as an operator does."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

RECOURSE = Path(sys.executable).with_name("recourse")
# The kernel's peak for a child starts from its parent's size, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(code)
"""


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float  # resident, at its peak


def measure(*arguments: object, environment: Mapping[str, str] | None = None) -> Finished:
    command = [sys.executable, "-c", _MEASURE, RECOURSE, *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(environment or {})})
    if ran.returncode:
        raise RuntimeError(f"`recourse {' '.join(map(str, arguments))}` failed:\n{ran.stderr}")
    output, _, figures = ran.stdout.rstrip().rpartition("\n")
    return Finished(output, *map(float, figures.split()))


def recourse(*arguments: object, environment: Mapping[str, str] | None = None) -> Any:
    """A command's JSON result."""
    return json.loads(measure(*arguments, "--json", environment=environment).output)
