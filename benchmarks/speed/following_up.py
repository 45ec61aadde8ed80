"""What a teacher and a student do once a note has been sent."""

from benchmarks.speed.courses import Invented
from benchmarks.speed.operating import place
from benchmarks.speed.stopwatch import Stopwatch
from services.core.note_kinds import ReferralOutcome


def converse(watch: Stopwatch, course: Invented, address: str) -> None:
    """The last student who got a note replies, and is referred to student support."""
    [(note_id, sending, enrolment_id, student)] = watch.sql("""
        SELECT notes.id, notes.key, e.id, people.key FROM notes
        JOIN enrolments e ON e.id = enrolment_id AND role = 'student' JOIN people ON people.id = person_id
        ORDER BY notes.id DESC LIMIT 1
    """)
    with watch.case(None):
        own_page = watch.run("link", *place(course.key), "--student", student)["url"]
    watch.http.post(f"{own_page}notes/{note_id}/reply", data={"text": "I have been ill."})
    about = f"{address}students/{enrolment_id}"
    watch.http.post(f"{about}/replies/{_latest(watch, 'replies')}", data={"dealt_with": "yes"})
    watch.http.post(f"{about}/referrals", data={"text": "Has missed three weeks."})
    referral = f"{about}/referrals/{_latest(watch, 'referrals')}"
    watch.http.post(f"{referral}/close", data={"outcome": next(iter(ReferralOutcome)), "text": ""})
    watch.http.post(f"{referral}/reopen")
    for path in (f"follow-up/notes?sending={sending}", "export/follow-up.csv", "export/referrals.csv"):
        watch.http.get(address + path)
    watch.drop_jobs()


def take_a_plan_back(watch: Stopwatch, address: str) -> None:
    [(enrolment_id, plan_id)] = watch.sql("""
        SELECT enrolment_id, id FROM plans WHERE state = 'open' AND assigned_at IS NOT NULL
        ORDER BY assigned_at DESC LIMIT 1
    """)
    with watch.planning():
        watch.http.post(f"{address}students/{enrolment_id}/plans/{plan_id}/take-back")
    watch.drop_jobs()


def _latest(watch: Stopwatch, table: str) -> int:
    return watch.sql(f"SELECT max(id) FROM {table}")[0][0]
