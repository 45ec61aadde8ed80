"""The Moodle plugin on a running site: its cost to a page, a practice tick, an outage and a course's past.

The site is given as for the tests (deploy/moodle/README.md). Name the parts to run.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from datetime import timedelta
from statistics import median
from types import SimpleNamespace

import httpx
import numpy as np
from bs4 import BeautifulSoup
from sqlalchemy import text

from benchmarks.stack import SOURCE, benchmark_stack
from services.core.records import Visitor
from services.flows import course_settings
from services.flows.people import access
from services.flows.teaching import drafts, notes
from services.local.client import wait_until_idle
from services.local.processes import stop_together
from services.local.stack import Stack, serves
from services.store.database import snapshot
from tests.support.moodle import MoodleCourse, MoodleSite, form_fields

PERCENTS = ["percent10", "percent20", "percent30", "percent40"]
QUIZ = [*PERCENTS, "single", "multiple", "truefalse", "short", "match", "numerical"]
PAGE_LOADS, HAND_INS, PRACTISING, SITTING, MINUTES_DOWN = 200, 60, 25, 200, 10


def query(statement: str) -> list:
    with snapshot() as db:
        return list(db.execute(text(statement)))


def students(count: int) -> dict[str, str]:
    return {f"S{number}": "student" for number in range(count)}


@contextmanager
def stopped(stack: Stack) -> Iterator[None]:
    [web] = (process for process in stack.processes if process.name == "web")
    stop_together([web])
    yield
    web.start()
    web.wait_until(lambda: serves(stack.url))


def time_page_load(client: httpx.Client, course: MoodleCourse) -> float:
    return client.get(f"/course/view.php?id={course.id}").raise_for_status().elapsed.total_seconds()


def time_hand_in(client: httpx.Client, quiz: int) -> float:
    start = form_fields(client.get(f"/mod/quiz/view.php?id={quiz}"), "form[action*=startattempt]")
    form = form_fields(client.post("/mod/quiz/startattempt.php", data=start), "#responseform")
    handed_in = client.post(
        "/mod/quiz/processattempt.php", data=form | {"finishattempt": "1"}, follow_redirects=False
    )
    assert "review.php" in handed_in.headers["location"]
    return handed_in.elapsed.total_seconds()


def overhead(stack: Stack, site: MoodleSite, address: str, bare_url: str) -> dict:
    """Take turns between the site and its copy without the plugin, so that any other load falls on both."""
    course, bare_site = site.add_course({"With": "student", "Without": "student"}), copy(site)
    bare_site.url = bare_url
    quiz = course.add_quiz("Quiz", QUIZ, questionsperpage=0)
    site.connect(address, course)
    clients = {"with": course.log_in("With"), "without": replace(course, site=bare_site).log_in("Without")}

    def compare(timed, rounds: int) -> dict:
        seconds = defaultdict(list)
        for number in range(rounds):
            for name in sorted(clients, reverse=number % 2 == 0):
                seconds[name].append(timed(clients[name]))
        medians = {name: median(each) for name, each in seconds.items()}
        added = {"added": round(medians["with"] / medians["without"] - 1, 3)}
        return {f"{name}_ms": round(1000 * each, 1) for name, each in medians.items()} | added

    def both() -> dict:
        return {
            "course_page": compare(lambda client: time_page_load(client, course), PAGE_LOADS),
            "hand_in": compare(lambda client: time_hand_in(client, quiz), HAND_INS),
        }

    up = both()
    with stopped(stack):
        return {"up": up, "down": both()}


def practice(stack: Stack, site: MoodleSite, address: str) -> dict:
    """Time each right answer from pressing Check until its tick is stored, with no run of cron."""
    course = site.add_course(students(PRACTISING))
    quiz = course.add_quiz("Test", PERCENTS, attempts=1)
    for name in course.users:
        course.attempt(quiz, name, "wrong")
    site.connect(address, course)
    wait_until_idle(stack)
    visitor = Visitor(course_settings.get_course(SOURCE, str(course.id)), None, ())
    name_of = {str(key): name for name, key in course.users.items()}
    question_of = {f"entry-{key}": name for name, key in course.entries.items()}
    waits = []
    for plan, enrolment, student, questions in query(f"""
        SELECT plans.id, e.id, people.key, advice->'steps'->-1->'questions' FROM plans
        JOIN enrolments e ON e.id = enrolment_id JOIN people ON people.id = person_id
        WHERE state = 'open' AND course_id = {visitor.course.id}"""):
        notes.send(visitor, drafts.draft_for_plan(visitor.course, enrolment, plan))
        client = course.log_in(name_of[student])
        for question in questions:
            right = str(2 * int(question_of[question].removeprefix("percent")))
            page = course.practise(client, question_of[question], right)
            pressed = time.monotonic() - sum(each.elapsed.total_seconds() for each in [*page.history, page])
            client.post(BeautifulSoup(page.text, "html.parser").select_one("script[data-url]")["data-url"])
            while question not in query(f"SELECT progress->'right' FROM plans WHERE id = {plan}")[0][0]:
                stack.check()
                time.sleep(0.02)
            waits.append(time.monotonic() - pressed)
    p50, p95 = np.quantile(waits, [0.5, 0.95], method="higher").round(2)
    return {"answers": len(waits), "p50_s": p50, "p95_s": p95}


def outage(stack: Stack, site: MoodleSite, address: str) -> dict:
    """Stop Recourse while a class sits a quiz and cron runs each minute, then compare with Moodle."""
    course = site.add_course(students(SITTING), password="")
    quiz = course.add_quiz("Quiz", QUIZ)
    site.connect(address, course)
    with stopped(stack):
        started = time.monotonic()
        for minute, sitters in enumerate(np.array_split(list(course.users), MINUTES_DOWN), 1):
            for number, name in enumerate(sitters):
                course.attempt(quiz, str(name), "right" if number % 2 else "wrong")
            site.run_cron()
            time.sleep(max(0, started + 60 * minute - time.monotonic()))
        minutes = (time.monotonic() - started) / 60
    time.sleep(61 - time.time() % 60)  # the task is next due when the minute turns
    site.run_cron()
    wait_until_idle(stack)
    marked = f"""
        SELECT s.id, a.userid, v.questionbankentryid AS entry, s.state FROM {{quiz_attempts}} a
        JOIN {{quiz}} q ON q.id = a.quiz JOIN {{question_attempts}} qa ON qa.questionusageid = a.uniqueid
        JOIN {{question_versions}} v ON v.questionid = qa.questionid
        JOIN {{question_attempt_steps}} s ON s.questionattemptid = qa.id
        WHERE q.course = {course.id} AND s.state LIKE 'graded%'"""
    in_moodle = [
        (row["userid"], f"entry-{row['entry']}", row["state"] == "gradedright")
        for row in site.do("query", sql=marked)
    ]
    stored = query(f"""SELECT key, question, correct FROM answers JOIN enrolments e ON e.id = enrolment_id
        JOIN people ON people.id = person_id WHERE quiz = '{quiz}'""")
    equal = sorted(in_moodle) == sorted(map(tuple, stored))
    return {
        "minutes_down": round(minutes, 1),
        "in_moodle": len(in_moodle),
        "stored": len(stored),
        "equal": equal,
    }


def past(stack: Stack, site: MoodleSite, address: str, shortname: str) -> dict:
    """Connect a course that is already on the site, and wait until it is stored and planned."""
    [(answers,)], started = query("SELECT count(*) FROM answers"), time.monotonic()
    site.connect(address, SimpleNamespace(shortname=shortname))
    runs = 1
    while site.do("query", sql="SELECT MIN(id) FROM {local_recourse_outbox} HAVING COUNT(*) > 0"):
        site.cron()
        runs += 1
    wait_until_idle(stack)
    seconds = round(time.monotonic() - started)
    return {"answers": query("SELECT count(*) FROM answers")[0][0] - answers, "cron_runs": runs, "s": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--overhead", metavar="URL", help="the same site and database, served without the plugin"
    )
    parser.add_argument("--practice", action="store_true")
    parser.add_argument("--outage", action="store_true")
    parser.add_argument("--past", metavar="SHORTNAME", help="a large course that the site already has")
    asked, site = parser.parse_args(), MoodleSite()
    with benchmark_stack() as (stack, _):
        given = stack, site, access.rotate_source(SOURCE, timedelta()).plugin_address
        if asked.overhead:
            print(json.dumps({"overhead": overhead(*given, asked.overhead)}), flush=True)
        if asked.practice:
            print(json.dumps({"practice": practice(*given)}), flush=True)
        if asked.outage:
            print(json.dumps({"outage": outage(*given)}), flush=True)
        if asked.past:
            print(json.dumps({"past": past(*given, asked.past)}), flush=True)


if __name__ == "__main__":
    main()
