"""`recourse refresh` as an operator runs it: on OULAD's DDD 2014J, then on a class of 20,000 made from it."""

import argparse
import json
import os
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.commands import measure, recourse
from benchmarks.oulad import start_date, write_run
from benchmarks.support import data_dir
from services.local.servers import private_postgres, private_redis, running


def load(course: str, files: dict[str, Path]) -> None:
    for kind, path in files.items():
        recourse("import", kind, path, "--source", "ou", "--course", course)


def load_copies(files: dict[str, Path], students: int, before: str, folder: Path) -> int:
    """Copies of the students still enrolled, each with a random tenth of their rows left out."""
    random, rows = np.random.default_rng(0), 0
    tables = {kind: pd.read_csv(files[kind], dtype=str) for kind in ("roster", "activity", "scores")}
    enrolled = tables["roster"].loc[~(tables["roster"]["left"] < before), "student"]
    load("large", {"course": files["course"]})
    for copy, first in enumerate(range(0, students, len(enrolled))):
        for kind, table in tables.items():
            own = table[table["student"].isin(enrolled[: students - first])]
            if kind != "roster":
                own = own[own["time"] < before]
            if kind == "activity":
                own = own[random.random(len(own)) < 0.9]
                rows += len(own)
            own.assign(student=own["student"] + f"-{copy}").to_csv(folder / "copy.csv", index=False)
            load("large", {kind: folder / "copy.csv"})
    return rows


def refresh(label: str, course: str, as_of: str) -> None:
    output, seconds, megabytes = measure(
        "refresh", "--source", "ou", "--course", course, "--as-of", as_of, "--json"
    )
    print(
        f"{label}: {seconds:.1f} s, {megabytes:.0f} MB\n{json.dumps(json.loads(output), indent=2)}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=20_000)
    parser.add_argument("--week", type=int, default=8)
    given = parser.parse_args()
    as_of = str(start_date("2014J") + timedelta(weeks=given.week))
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o711)
        with running(private_postgres(home)) as postgres, running(private_redis(home)) as redis:
            os.environ.update(
                RECOURSE_HOME=name, RECOURSE_DATABASE_URL=postgres.url, RECOURSE_BROKER_URL=redis.url
            )
            recourse("migrate")
            recourse("source", "add", "ou", "--kind", "moodle")
            for presentation in ("2013J", "2014J"):
                files = write_run(data_dir() / "oulad", "DDD", presentation, home)
                load(presentation, files)
            refresh("DDD 2014J, training included", "2014J", as_of)
            refresh("DDD 2014J again", "2014J", as_of)
            rows = load_copies(files, given.students, as_of, home)
            refresh(f"{given.students:,} students, {rows:,} activity rows imported", "large", as_of)


if __name__ == "__main__":
    main()
