"""A short term in a real Moodle, with every question type and behaviour, and every way to change a mark.

`python -m tests.support.moodle_term` plays it, and records what the plugin sends for the tests to replay.
"""

import gzip
import json
import re
import time

from tests.support.moodle import BANK, DAY, MoodleSite, Recorder

RECORDING = BANK.with_name("term.json.gz")
PEOPLE = {"Tess": "editingteacher", "Nico": "teacher"} | dict.fromkeys(("Ada", "Ben", "Cy", "Dee"), "student")
BEHAVIOURS = {
    "deferredfeedback": 1,
    "deferredcbm": 1,
    "immediatefeedback": 1,
    "immediatecbm": 1,
    "interactive": 3,
    "adaptive": 3,
    "adaptivenopenalty": 3,
    "manualgraded": 1,
}
"""Each behaviour, and how many tries it takes."""
REGRADED = ("deferredfeedback", "interactive")


def play_term(site, address):
    """Play the term, connecting the plugin halfway. Returns the course and its modules."""
    now = int(time.time())
    course = site.add_course(PEOPLE, enddate=now + 30 * DAY)
    ada, ben, dee = (course.users[name] for name in ("Ada", "Ben", "Dee"))
    every_type = [name for name in course.entries if not name.startswith(("percent", "exam", "warmup"))]
    modules = {}
    for name in BEHAVIOURS:
        # Moodle fails to regrade a random matching question.
        questions = [each for each in every_type if each != "randomsamatch" or name not in REGRADED]
        modules[name] = course.add_quiz(
            name, questions, draws=["Percentages"], preferredbehaviour=name, attempts=2
        )
    modules["warmup"] = course.add_quiz("Warm-up", ["warmup"], attempts=1)
    modules["exam"] = course.add_quiz("Exam", ["exam1"], draws=["Exam"], visible=0, timeopen=now + 20 * DAY)
    homework = {"name": "Homework", "duedate": now + DAY, "submissiondrafts": 0}
    modules["homework"] = site.do(
        "module",
        course=course.id,
        type="assign",
        settings=homework | {"assignsubmission_onlinetext_enabled": 1},
    )
    modules["notes"] = site.do("module", course=course.id, type="page", settings={"name": "Notes"})
    site.do("group", course=course.id, name="Monday", users=[ada, ben])
    first = modules["deferredfeedback"]
    attempts = {}
    for days_ago, (name, tries) in enumerate(BEHAVIOURS.items(), 2):
        quiz = modules[name]
        attempts[name] = course.attempt(quiz, "Ada", *["wrong"] * (tries - 1), "right", days_ago=days_ago)
        course.attempt(quiz, "Ben", *["wrong"] * tries, days_ago=days_ago)
    course.attempt(modules["warmup"], "Ben", "wrong", days_ago=12)
    deleted = course.attempt(first, "Dee", "right", days_ago=1)
    site.connect(address, course)

    course.attempt(first, "Cy", "blank")
    course.attempt(first, "Cy", "right", ending="abandon")
    course.attempt(modules["interactive"], "Cy", "wrong", ending="leave open")
    overruled = course.attempt(first, "Dee", "wrong")
    site.do("hand_in", assignment=modules["homework"], user=ada)
    course.log_in("Ada").get(f"/mod/page/view.php?id={modules['notes']}")
    site.cron()

    site.do("mark_by_hand", attempt=attempts["deferredfeedback"], entry=course.entries["essay"], mark=1)
    site.do("mark_by_hand", attempt=attempts["manualgraded"], entry=course.entries["single"], mark=0.5)
    site.do("mark_by_hand", attempt=overruled, entry=course.entries["short"], mark=1)
    site.do("delete_attempt", attempt=deleted)
    site.do("reverse_truefalse", entry=course.entries["truefalse"], name="truefalse, corrected")
    site.cron()

    for name in REGRADED:
        site.do("regrade", quiz=modules[name])
    site.do("override", quiz=first, user=ben, settings={"attempts": 5, "timeclose": now + 3 * DAY})
    site.do("grade", course=course.id, module=modules["homework"], user=ada, grade=80)
    site.do("grade", course=course.id, module=first, user=ben, grade=6)
    site.do("unenrol", course=course.id, user=dee)
    course.practise(course.log_in("Ben"), "warmup", "54")
    site.cron()
    return course, modules


def own_marks(site, course):
    """Moodle's final word on each question and each grade, straight from its tables."""
    questions = f"""
        SELECT a.userid AS student, a.id AS attempt, cm.id AS quiz, v.questionbankentryid AS entry,
            q.id AS question, q.qtype AS type, qa.behaviour, s.state, s.fraction,
            qa.responsesummary AS response, a.timefinish AS finished
        FROM {{quiz_attempts}} a
        JOIN {{modules}} m ON m.name = 'quiz'
        JOIN {{course_modules}} cm ON cm.module = m.id AND cm.instance = a.quiz AND cm.course = {course.id}
        JOIN {{question_attempts}} qa ON qa.questionusageid = a.uniqueid
        JOIN {{question}} q ON q.id = qa.questionid
        JOIN {{question_versions}} v ON v.questionid = q.id
        JOIN {{question_attempt_steps}} s ON s.questionattemptid = qa.id AND s.sequencenumber = (
            SELECT MAX(sequencenumber) FROM {{question_attempt_steps}} WHERE questionattemptid = qa.id)
        ORDER BY a.id, qa.slot
    """
    grades = f"""
        SELECT g.userid AS student, cm.id AS module, g.finalgrade AS grade, i.grademax AS max
        FROM {{grade_items}} i JOIN {{grade_grades}} g ON g.itemid = i.id AND g.finalgrade IS NOT NULL
        JOIN {{modules}} m ON m.name = i.itemmodule
        JOIN {{course_modules}} cm ON cm.module = m.id AND cm.instance = i.iteminstance
        WHERE i.courseid = {course.id} ORDER BY g.id
    """
    return {"questions": site.do("query", sql=questions), "grades": site.do("query", sql=grades)}


def load_recording():
    """Load the recorded term, moved by whole days so that it ended in the last day."""
    text = gzip.decompress(RECORDING.read_bytes()).decode()
    recorded_at = json.loads(text)["batches"][-1]["events"][-1]["version"] // 10**6
    days = (int(time.time()) - recorded_at) // DAY
    # The first ten digits of a time or a version are its seconds.
    recording = json.loads(re.sub(r"(?<![\w.])\d{10}", lambda found: str(int(found[0]) + days * DAY), text))
    for event in (event for batch in recording["batches"] for event in batch["events"]):
        event["id"] += days if event["kind"] == "activity" else 0
    return recording


def record():
    site = MoodleSite()
    with Recorder() as recorder:
        course, modules = play_term(site, recorder.address)
    names = {"course": course.id, "users": course.users, "entries": course.entries, "modules": modules}
    recording = names | {"batches": recorder.batches, "marks": own_marks(site, course)}
    RECORDING.write_bytes(gzip.compress(json.dumps(recording).encode(), mtime=0))


if __name__ == "__main__":
    record()
