"""Sending as each LMS does, and reading back what was stored."""

import json
from datetime import UTC, datetime, timedelta

from services.flows.inbound.interpret import interpret_batch
from services.store import courses
from services.store.content.syllabus import load_syllabus
from services.store.database import snapshot
from services.store.students import histories

START = datetime(2025, 3, 3, 9, tzinfo=UTC)
CALIPER_1_1 = "http://purl.imsglobal.org/ctx/caliper/v1p1"
CANVAS_ACCOUNT = "our-root-account"
SHARD = 7 * 10**13


def at(minutes):
    return START + timedelta(minutes=minutes)


def interpret():
    while interpret_batch():
        pass


def deliver(service, source, *payloads):
    """Post each payload in turn, to where its sender would, and interpret it before the next."""
    for payload in payloads:
        at_root = isinstance(payload, dict) and ("metadata" in payload or "dataVersion" in payload)
        response = service.http.post(
            source["url"] if at_root else f"{source['url']}/statements",
            content=json.dumps(payload),
            headers={"Authorization": f"Bearer {source['secret']}", "Content-Type": "application/json"},
        )
        assert response.status_code == 200, response.text
        interpret()


def envelope(*data, version=CALIPER_1_1):
    return {
        "sensor": "https://lms.test/",
        "sendTime": "2025-03-03T09:00:00Z",
        "dataVersion": version,
        "data": list(data),
    }


def graded(minute, given, assignable):
    """A Caliper grade of Ann's, out of one."""
    return {
        "id": f"urn:uuid:grade-{minute}",
        "type": "GradeEvent",
        "action": "Graded",
        "actor": {"id": "https://lms.test/grader", "type": "SoftwareApplication"},
        "object": {"id": f"attempt-{minute}", "type": "Attempt", "assignee": "ann", "assignable": assignable},
        "generated": {"id": f"score-{minute}", "type": "Score", "scoreGiven": given, "maxScore": 1},
        "eventTime": at(minute).isoformat(),
        "group": "2",
    }


def voiding(statement_id):
    return {
        "actor": {"mbox": "mailto:admin@lms.test"},
        "verb": {"id": "http://adlnet.gov/expapi/verbs/voided"},
        "object": {"objectType": "StatementRef", "id": statement_id},
    }


def canvas_event(name, minute, body, **metadata):
    stated = {"event_name": name, "event_time": at(minute).isoformat(), "root_account_id": str(SHARD + 1)}
    return {"metadata": stated | {"root_account_uuid": CANVAS_ACCOUNT} | metadata, "body": body}


def outcome_result(minute, mastery, *, attempt=1, assessed=None, result=1, user="uuid-ann", **more):
    body = {
        "id": str(SHARD + result),
        "learning_outcome_id": str(SHARD + 30),
        "user_uuid": user,
        "result_context_type": "Course",
        "result_context_id": "2",
        "mastery": mastery,
        "attempt": attempt,
        "assessed_at": at(minute if assessed is None else assessed).isoformat(),
    }
    return canvas_event("learning_outcome_result_updated", minute, body | more)


def canvas_enrolment(minute, user, state="active", *, enrolment=1, kind="StudentEnrollment", **more):
    body = {
        "enrollment_id": enrolment,
        "course_id": str(SHARD + 2),
        "user_id": str(SHARD + user),
        "type": kind,
    }
    return canvas_event("enrollment_updated", minute, body | {"workflow_state": state} | more)


def counts(service, *names):
    status = service.run("status")
    return tuple(status[name] for name in names)


def history(service, student, *, source="lms", course="2"):
    """The student's (question, concepts, correct), as the planner gets them."""
    with snapshot() as db:
        course_id = courses.get_course(db, source, course).id
        ids = service.sql(
            """SELECT e.id FROM enrolments e JOIN people p ON p.id = person_id
               WHERE key = :key AND course_id = :id""",
            key=student,
            id=course_id,
        )
        return [tuple(answer[:3]) for answer in histories.load_histories(db, ids[0])[ids[0][0]]]


def syllabus(*, source="lms", course="2"):
    with snapshot() as db:
        return load_syllabus(db, courses.get_course(db, source, course))


def stored(service, source="lms"):
    """Everything derived for a source, free of generated ids."""
    columns = {
        "enrolments": ("", "role, joined_at, left_at, result"),
        "answers": (
            "JOIN answers f ON f.enrolment_id = e.id",
            "question, part, quiz, concept, correct, occurred_at, attempt",
        ),
        "activity": ("JOIN activity f ON f.enrolment_id = e.id", "type, occurred_at, count"),
        "scores": (
            "JOIN scores f ON f.enrolment_id = e.id JOIN assessments a ON a.id = assessment_id",
            "a.key, score, max_score, occurred_at, due_at",
        ),
    }
    return {
        table: sorted(
            service.sql(
                f"""SELECT c.key, p.key, {selected} FROM enrolments e JOIN people p ON p.id = person_id
                    JOIN courses c ON c.id = e.course_id JOIN sources s ON s.id = c.source_id {join}
                    WHERE s.name = :source""",
                source=source,
            ),
            key=str,
        )
        for table, (join, selected) in columns.items()
    }
