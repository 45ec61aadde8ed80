"""How long live plans wait while 600,000 rows of activity are imported for new students.

One of those students answers a question every half second, and so does a student of another source.

python -m benchmarks.operations.long_import
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import text

from benchmarks.commands import measure
from benchmarks.operations.support import spread
from benchmarks.stack import SOURCE, benchmark_stack
from services.core.records import SourceKind
from services.flows.people import access
from services.local import moodle
from services.local.client import Sender, wait_until_idle, write_table
from services.store.database import snapshot

STUDENTS, DAYS = 6000, 100
_HAS_PLAN = text("""
    SELECT EXISTS (
        SELECT FROM plans JOIN enrolments e ON e.id = enrolment_id JOIN people ON people.id = person_id
        WHERE people.key = :student)
""")


def seconds_to_plan(sender: Sender, student: str) -> float:
    started, now = time.perf_counter(), datetime.now(UTC)
    sender.post(moodle.answered("1", student, question, False, now) for question in range(3))
    while True:
        with snapshot() as db:
            if db.scalar(_HAS_PLAN, {"student": student}):
                return time.perf_counter() - started
        time.sleep(0.05)


def main() -> None:
    first_day = datetime.now(UTC) - timedelta(DAYS)
    rows = [
        {"student": student, "type": "page", "time": first_day + timedelta(day)}
        for student in range(STUDENTS)
        for day in range(DAYS)
    ]
    with TemporaryDirectory() as folder, benchmark_stack() as (stack, sender), ThreadPoolExecutor() as pool:
        path = write_table(Path(folder) / "activity.csv", rows)
        other = Sender(stack, access.add_source("other", SourceKind.MOODLE))
        seconds_to_plan(sender, "first")
        wait_until_idle(stack)
        importing = pool.submit(measure, "import", "activity", path, "--source", SOURCE, "--course", "1")
        own, others = [], []
        for student in count():
            if importing.done():
                break
            own.append(pool.submit(seconds_to_plan, sender, str(student)))
            others.append(pool.submit(seconds_to_plan, other, f"other-{student}"))
            time.sleep(0.5)
        waits = {"imported_students": own, "other_source": others}
        result = {name: spread(each.result() for each in futures) for name, futures in waits.items()}
        print(json.dumps({"import_s": round(importing.result().seconds, 1), **result}))


if __name__ == "__main__":
    main()
