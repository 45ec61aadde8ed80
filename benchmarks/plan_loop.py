"""Whether plans can be done: DBE-KT22's class of 2020 through the running service, with DKT.

Its answers arrive as Moodle statements up to weeks 3, 6 and 9, and the LMS says nothing of what is open.
Then 500 plans are sent and followed exactly, and each answer is timed until its tick is stored.
"""

import json
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import zip_longest

import httpx
import numpy as np
import pandas as pd
from sqlalchemy import text

from benchmarks.datasets import Dataset, load_dbe_kt22
from benchmarks.operations.support import pin_model
from benchmarks.stack import SOURCE, add_syllabus, benchmark_stack, import_rows
from benchmarks.support import data_dir
from services.core.advice import StudyPlan
from services.core.learning import History
from services.core.records import Visitor
from services.flows import course_settings
from services.flows.people import access
from services.flows.students.study_plans import read_plans
from services.flows.teaching import drafts, notes
from services.local import moodle
from services.local.client import Sender, wait_until_idle
from services.local.stack import Stack
from services.store.database import engine, snapshot
from services.tracing import dump_model, train_model

COURSE = "1"
JOINING = (datetime(2020, 7, 1, tzinfo=UTC), datetime(2021, 1, 1, tzinfo=UTC))
FIRST_DAY = datetime(2020, 7, 27, tzinfo=UTC)
WEEKS, FOLLOWED, ANSWERS_A_SECOND, MASTERED = (3, 6, 9), 500, 20, 0.75
_TICKS = text("SELECT id, progress->'right', state FROM plans WHERE id = ANY(:ids)")


def quiz_numbers() -> dict[str, int]:
    """A title such as Q3-12 names its question's quiz."""
    questions = pd.read_csv(data_dir() / "kt" / "dbe_kt22" / "question_id_map.csv", dtype=str)
    return {row.original_id: int(row.title[1:].split("-")[0]) for row in questions.itertuples()}


def split_class(data: Dataset) -> tuple[dict[str, History], dict[str, History]]:
    """The class of 2020, and everyone else."""
    first, last = (each.timestamp() for each in JOINING)
    chosen = {
        student: history for student, history in data.histories.items() if first <= history[0].time < last
    }
    return chosen, {student: history for student, history in data.histories.items() if student not in chosen}


def open_plans() -> list[StudyPlan]:
    with snapshot() as db:
        return read_plans(db, course_settings.get_course(SOURCE, COURSE))


def judge(plans: Sequence[StudyPlan], histories: Mapping[str, History], quiz_of: Mapping[str, int]) -> dict:
    """Hold the plans against the answers so far, without asking the service what it takes to be open."""
    sat = {
        student: {quiz_of[a.question or ""] for a in history}
        for student, history in histories.items()
        if history
    }
    sitters = Counter(quiz for quizzes in sat.values() for quiz in quizzes)
    counts: Counter[str] = Counter()
    for plan in plans:
        questions = [question for step in plan.steps for question in step.questions]
        ahead = {quiz_of[question] for question in questions} - sat[plan.student]
        counts["ahead_of_the_class"] += any(2 * sitters[quiz] < len(sat) for quiz in ahead)
        counts["ahead_of_the_student"] += bool(ahead)
        counts["for_a_mastered_concept"] += plan.mastery >= MASTERED
        counts["reach_their_goal"] += plan.reaches_goal
        counts["review_only"] += not questions
        counts["questions"] += len(questions)
        counts["new_questions"] += len(set(questions) - {a.question for a in histories[plan.student]})
    return {"students": len(sat), "plans": len(plans), **counts}


def send_plans(plans: Sequence[StudyPlan]) -> None:
    course = course_settings.get_course(SOURCE, COURSE)
    with snapshot() as db:
        enrolment_of = dict(db.execute(text("SELECT id, enrolment_id FROM plans")).all())
    for plan in plans:
        notes.send(Visitor(course, None, ()), drafts.draft_for_plan(course, enrolment_of[plan.id], plan.id))


def follow(
    stack: Stack, sender: Sender, plans: Sequence[StudyPlan], quiz_of: Mapping[str, int]
) -> list[float]:
    """Answer each plan's questions rightly, the students taking turns, and time each answer's tick.

    A plan can be achieved early, by answers to another on its concept. That ends the wait too.
    """
    to_do: dict[str, dict[str, int]] = defaultdict(dict)
    for plan in plans:
        to_do[plan.student] |= {question: plan.id for step in plan.steps for question in step.questions}
    turns = zip_longest(*([(student, *each) for each in own.items()] for student, own in to_do.items()))
    waiting: dict[tuple[int, str], float] = {}
    waits, finished = [], threading.Event()

    def watch() -> None:
        with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            while not finished.wait(0.02):
                pending = list(waiting)
                rows = db.execute(_TICKS, {"ids": [plan_id for plan_id, _ in pending]})
                plan_of = {plan_id: (right or (), state) for plan_id, right, state in rows}
                for plan_id, question in pending:
                    right, state = plan_of[plan_id]
                    if question in right or state == "achieved":
                        waits.append(time.monotonic() - waiting.pop((plan_id, question)))

    watcher, started = threading.Thread(target=watch), time.monotonic()
    watcher.start()
    for number, (student, question, plan_id) in enumerate(each for turn in turns for each in turn if each):
        time.sleep(max(0, started + number / ANSWERS_A_SECOND - time.monotonic()))
        sender.post(
            [moodle.answered(COURSE, student, question, True, datetime.now(UTC), quiz=quiz_of[question])]
        )
        waiting[plan_id, question] = time.monotonic()
    wait_until_idle(stack)
    time.sleep(0.1)
    finished.set()
    watcher.join()
    return waits + [np.inf] * len(waiting)


def tick_reviews(plans: Sequence[StudyPlan]) -> None:
    """Press "I've gone over this" on each step that sets no question."""
    for plan in plans:
        for step in plan.steps:
            if not step.correct_answers:
                page = access.add_link(SOURCE, COURSE, timedelta(hours=1), student=plan.student).url
                form = {"concept": step.concept, "reviewed": "yes"}
                httpx.post(f"{page}plans/{plan.id}/reviewed", data=form, trust_env=False)


def main() -> None:
    data, quiz_of = load_dbe_kt22(data_dir()), quiz_numbers()
    cohort, others = split_class(data)
    weights = dump_model(train_model(others, data.syllabus, kind="dkt"))
    with benchmark_stack() as (stack, sender):
        add_syllabus(COURSE, data)
        import_rows("questions", [{"question": q, "assessment": quiz} for q, quiz in quiz_of.items()], COURSE)
        pin_model(COURSE, weights)
        sent_until = 0.0
        for week in WEEKS:
            until = (FIRST_DAY + timedelta(weeks=week)).timestamp()
            for student, history in cohort.items():
                sender.post(
                    moodle.answered(
                        COURSE,
                        student,
                        a.question,
                        a.correct,
                        datetime.fromtimestamp(a.time, UTC),
                        quiz=quiz_of[a.question or ""],
                    )
                    for a in history
                    if sent_until <= a.time < until
                )
            wait_until_idle(stack)
            so_far = {student: [a for a in history if a.time < until] for student, history in cohort.items()}
            print(json.dumps({"week": week} | judge(open_plans(), so_far, quiz_of)), flush=True)
            sent_until = until
        followed = sorted(open_plans(), key=lambda plan: plan.rank)[:FOLLOWED]
        send_plans(followed)
        wait_until_idle(stack)
        waits = follow(stack, sender, followed, quiz_of)
        tick_reviews(followed)
        wait_until_idle(stack)
        with snapshot() as db:
            states = Counter(db.scalars(text("SELECT state FROM plans WHERE sent_at IS NOT NULL")))
    quantiles = dict(
        zip(
            ("p50_s", "p95_s", "max_s"),
            np.quantile(waits, [0.5, 0.95, 1], method="higher").round(3).tolist(),
            strict=True,
        )
    )
    print(json.dumps({"followed": len(followed), "closed_as": states, "ticks": len(waits)} | quantiles))


if __name__ == "__main__":
    main()
