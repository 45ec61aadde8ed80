"""A simulated teacher who sends plans, and simulated students who open them and practise."""

import random
from datetime import UTC, datetime, timedelta

import httpx

from services.core.advice import StudyPlan
from services.core.records import Course, Visitor
from services.flows.people import access
from services.flows.students.study_plans import read_plans
from services.flows.teaching import drafts, notes
from services.flows.teaching.students import Student
from services.local import moodle
from services.local.client import Sender
from services.local.simulation import chance_of_right
from services.local.stack import Stack
from services.store.database import snapshot

_SKILL_AFTER_REVIEW = 0.2


def send_first_plan(course: Course, student: Student) -> None:
    notes.send(Visitor(course, None, ()), drafts.draft_for_plan(course, student.id, student.plans[0].id))


class PractisingStudents:
    """The students of a course who have been sent a plan."""

    def __init__(
        self, stack: Stack, sender: Sender, source: str, course: Course, *, visitor_plays: str
    ) -> None:
        """Whoever watches the demo opens the page of `visitor_plays`, who waits for that."""
        self._stack, self._sender, self._source, self._course = stack, sender, source, course
        self._visitor_plays, self._random = visitor_plays, random.Random(0)

    def take_a_turn(self) -> int:
        """Have each one open their page or answer one question, and return how many did."""
        with snapshot() as db:
            sent = [plan for plan in read_plans(db, self._course) if plan.sent]
        return sum(self._answer(plan) if plan.seen else self._open_page(plan) for plan in sent)

    def _open_page(self, plan: StudyPlan) -> bool:
        if plan.student == self._visitor_plays:
            return False
        link = access.add_link(self._source, self._course.key, timedelta(minutes=1), student=plan.student)
        httpx.get(self._stack.url + httpx.URL(link.url).path, trust_env=False).raise_for_status()
        return True

    def _answer(self, plan: StudyPlan) -> bool:
        to_do = (each for step in plan.steps if not step.finished for each in step.practice)
        # A visitor can upload questions under any id, but the simulated Moodle knows only numbers.
        in_moodle = (each for each in to_do if f"{each.question}{each.assessment or ''}".isdecimal())
        if not (question := next((each for each in in_moodle if each.reachable and not each.right), None)):
            return False
        right = self._random.random() < chance_of_right(int(question.question), _SKILL_AFTER_REVIEW)
        sitting = {"quiz": int(question.assessment or 0), "attempt": self._random.randrange(10**9)}
        now = datetime.now(UTC)
        self._sender.post(
            [moodle.answered(self._course.key, plan.student, question.question, right, now, **sitting)]
        )
        return True
