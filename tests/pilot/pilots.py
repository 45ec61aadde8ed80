"""A class with a pilot, in which time can pass."""

from datetime import timedelta

from tests.support.learning import COURSE


def configure(service, share, *options, course="2"):
    return service.run("configure", "--source", "lms", "--course", course, "--pilot", share, *options)


def arms_of(service, course="2"):
    return {item["student"]: item["arm"] for item in service.items("pilot", course=course)}


def drawn_for(service, arm, course="2"):
    return [student for student, own in arms_of(service, course).items() if own == arm]


def report(service):
    return service.run("pilot", *COURSE)


def let_days_pass(service, days):
    """Move every pilot, and what teachers sent, into the past."""
    times = {
        "pilots": ["started_at", "ends_at", "stopped_at", "counted_at"],
        "pilot_arms": ["drawn_at"],
        "plans": ["assigned_at", "sent_at"],
        "notes": ["created_at"],
    }
    for table, columns in times.items():
        earlier = ", ".join(f"{column} = {column} - :by" for column in columns)
        service.sql(f"UPDATE {table} SET {earlier}", by=timedelta(days))
