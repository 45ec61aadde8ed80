"""Intake against Ralph, intake with many events stored, and a large import."""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks import oulad
from benchmarks.commands import measure
from benchmarks.intake import load, servers
from benchmarks.speed import neighbours
from benchmarks.stack import SOURCE
from benchmarks.support import data_dir

SHAPES = {"single statements": (1000, 1), "batches of 100": (100, 100)}  # requests a round, and their size
STORED = 10_000_000
Contender = Callable[[list[bytes]], dict[str, float]]  # posts the requests; returns seconds by name


def race(contenders: list[Contender], rounds: int) -> None:
    """Everyone gets the same statements in turn, so that the machine's moods fall on all alike."""
    traffic = load.traffic()
    warm_up = load.bodies(traffic, 100, 1)
    for contender in contenders:
        contender(warm_up)
    for shape, (requests, batch) in SHAPES.items():
        rates = defaultdict(list)
        for turn in range(rounds):
            bodies = load.bodies(traffic, requests, batch)
            for contender in contenders[:: -1 if turn % 2 else 1]:
                for name, seconds in contender(bodies).items():
                    rates[name].append(requests * batch / seconds)
        print(f"\nStatements a second, {shape}: median (lowest to highest) of {rounds} rounds")
        for name, each in rates.items():
            print(f"  {name:52}{median(each):8,.0f}  ({min(each):,.0f} to {max(each):,.0f})", flush=True)


def storing(name: str, endpoint: load.Endpoint) -> Contender:
    return lambda bodies: {name: load.post_all(endpoint, bodies)}


def interpreting(service: servers.Recourse) -> Contender:
    endpoint = service.add_source("lms")

    def contend(bodies: list[bytes]) -> dict[str, float]:
        started = time.perf_counter()
        acknowledged = load.post_all(endpoint, bodies)
        service.wait_until_interpreted()
        interpreted = time.perf_counter() - started
        service.wait_until_worker_rests()  # or it would slow whoever is timed next
        return {
            "Recourse beside its cpu worker, acknowledged": acknowledged,
            "Recourse beside its cpu worker, fully interpreted": interpreted,
        }

    return contend


def against_ralph(folder: Path, given: argparse.Namespace) -> None:
    servers.install_ralph()
    with ExitStack() as running:
        contenders = [
            storing(name, running.enter_context(servers.ralph(folder / name, indexed=indexed)))
            for name, indexed in (("Ralph as installed", False), ("Ralph with an index on ids", True))
        ]
        alone, busy = (running.enter_context(servers.recourse(folder / name)) for name in ("alone", "busy"))
        running.enter_context(busy.interpreting())
        race([*contenders, storing("Recourse", alone.add_source("lms")), interpreting(busy)], given.rounds)


def at_scale(folder: Path, given: argparse.Namespace) -> None:
    if not neighbours.is_filled(STORED):
        neighbours.fill(STORED)
    with (
        neighbours.copy_of(STORED) as home,
        servers.recourse(home) as full,
        servers.recourse(folder) as empty,
    ):
        endpoint = full.rotate_secret(SOURCE)
        race(
            [storing("Empty", empty.add_source("lms")), storing(f"{STORED:,} stored", endpoint)], given.rounds
        )


def importing(folder: Path, _: argparse.Namespace) -> None:
    """Each through the command, with its peak memory."""
    runs = ("2013B", "2013J", "2014B", "2014J")
    files = [oulad.write_run(data_dir() / "oulad", "DDD", run, folder)["activity"] for run in runs]
    clicks = pd.concat(map(pd.read_csv, files))
    clicks.to_csv(folder / "activity.csv", index=False)
    traffic = load.traffic()
    (folder / "term.jsonl").write_bytes(b"\n".join(body[1:-1] for body in load.bodies(traffic, 100_000, 1)))
    place = ("--source", "lms", "--course", "DDD")
    commands = {
        f"Import {len(clicks):,} activity rows": ("import", "activity", folder / "activity.csv", *place),
        "Import them again": ("import", "activity", folder / "activity.csv", *place),
        "Preview them": ("import", "activity", folder / "activity.csv", *place, "--dry-run"),
        "Undo the first import": ("imports", "undo", "1", *place),
        "Backfill 100,000 statements": ("backfill", folder / "term.jsonl", "--source", "lms"),
        "Replay them": ("replay",),
        "Doctor": ("doctor",),
        "Status": ("status",),
    }
    with servers.recourse(folder / "home") as service, service.connect() as db:
        service.add_source("lms")
        for name, arguments in commands.items():
            _, seconds, megabytes = measure(*arguments, environment=service.environment)
            print(f"{name:36}{seconds:6.1f} s {megabytes:6.0f} MB", flush=True)
        stored = db.execute("SELECT sum(count) FROM activity WHERE event_id IS NULL").fetchone()[0]
        print(f"Clicks in the file: {clicks['count'].sum():,}; stored: {stored:,}")


if __name__ == "__main__":
    parts = {"ralph": against_ralph, "scale": at_scale, "import": importing}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](Path(scratch), arguments)
