"""The whole product as a newcomer meets it: real servers, workers and beat, from another folder."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil

RECOURSE = Path(sys.executable).with_name("recourse")


def test_the_demo_makes_both_kinds_of_plan_stops_cleanly_and_reuses_its_data(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RECOURSE_")}
    outside = {"cwd": tmp_path, "env": environment, "text": True}

    def run(*arguments):
        return subprocess.run([RECOURSE, *arguments], capture_output=True, timeout=120, **outside)

    assert "recourse up" in run("status").stderr
    with subprocess.Popen([RECOURSE, "demo", "--port", "0"], stdout=subprocess.PIPE, **outside) as demo:
        try:
            printed = ""
            while "Press Ctrl-C" not in printed:
                line = demo.stdout.readline()
                assert line, printed
                printed += line
            children = psutil.Process(demo.pid).children(recursive=True)
            status = json.loads(run("status", "--json").stdout)
            while status["pending_jobs"]:  # simulated students go on practising
                status = json.loads(run("status", "--json").stdout)
            home = re.search(r"http://\S+/teach/\S+", printed)[0]
            page = "".join(
                httpx.get(home + path, trust_env=False).text
                for path in ("", "students", "follow-up", "groups")
            )
            checklist = httpx.get(re.search(r"http://\S+/learn/\S+", printed)[0], trust_env=False).text
            assert "already running" in run("up").stderr
        finally:
            demo.send_signal(signal.SIGINT)

    assert demo.returncode == 0
    assert [child for child in psutil.wait_procs(children, timeout=10)[1] if child.status() != "zombie"] == []
    assert "Achieved on" in page and " practice" in checklist and "Final exam" not in checklist
    assert status["events"] > 10_000
    assert [
        status[name] for name in ("rejected_events", "unmapped_answers", "pending_jobs", "failed_jobs")
    ] == [0] * 4
    student, concept = re.search(r"(.+) is stuck on (.+)\.", printed).groups()
    group = re.search(r"Group plans\s+(.+) \(\d+ students\)", printed)[1]
    assert all(name in page for name in (student, concept, group))
    assert '"device":' in (tmp_path / ".recourse/logs/worker-gpu.log").read_text()

    again = run("demo", "--exit", "--port", "0")
    assert again.returncode == 0
    assert "Reusing" in again.stdout and f"{student} is stuck on {concept}." in again.stdout
