"""Launches, rosters and messages, against the tests' LMS on loopback: `python -m benchmarks.lms`."""

import logging
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from services.cli.shared import show
from services.flows.outbound import messages
from services.flows.teaching import course_settings
from services.flows.transaction import transaction
from tests.support.lms import Lms, running_lms
from tests.support.servers import running_servers
from tests.support.service import Service

LAUNCHES = 100
MOST_RECIPIENTS = 1000


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def launch_seconds(service: Service, lms: Lms) -> float:
    response = service.http.post("/lti/launch", data=lms.launch_form())
    assert response.is_redirect, response.text
    return response.elapsed.total_seconds()


def measure(service: Service, lms: Lms, students: int) -> dict[str, float]:
    lms.register()
    lms.add_messenger()
    lms.trust_tool_keys()
    logging.disable(logging.INFO)
    lms.page_size = 100
    lms.members = [{"user_id": str(100 + n), "roles": ["Learner"], "name": f"S {n}"} for n in range(students)]
    lms.launch()
    first_roster = seconds(service.settle)
    next_roster = seconds(lambda: service.run("lti", "roster", "--source", "lms", "--course", "2"))
    launches = [launch_seconds(service, lms) for _ in range(LAUNCHES)]
    course = course_settings.get_course("lms", "2")
    chosen = [each for (each,) in service.sql("SELECT id FROM enrolments LIMIT :n", n=MOST_RECIPIENTS)]

    def send() -> None:
        with transaction() as db:
            letter = {"subject": "Joins", "text": "Try these. " * 50, "key": "benchmark"}
            messages.send_message(db, course, author_person_id=None, recipient_enrolment_ids=chosen, **letter)

    queueing, sending = seconds(send), seconds(service.settle)
    assert len(lms.messages) == len(chosen)
    return {
        "students": students,
        "launch p95 ms": 1000 * statistics.quantiles(launches, n=20)[-1],
        "first roster s": first_roster,
        "next roster s": next_roster,
        "recipients": len(chosen),
        "queueing ms": 1000 * queueing,
        "sent a second": len(chosen) / sending,
    }


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as home, running_servers(Path(home)) as servers:
        for students in (30, 2000, 20_000):
            servers.empty()
            service = Service()
            with running_lms(service) as lms:
                results.append(measure(service, lms, students))
    show(results, as_json=False)


if __name__ == "__main__":
    main()
