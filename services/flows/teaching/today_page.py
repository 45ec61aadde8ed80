"""What Today shows: the things that a teacher has to do, and the students who most need them."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from sqlalchemy import Connection

from services.core.records import Course
from services.core.weekly import Review
from services.flows.cohorts import weekly_results
from services.flows.learning.replies import Reply, load_waiting_replies
from services.flows.outbound.undelivered import count_undelivered
from services.flows.teaching import drafts
from services.flows.teaching.course_facts import CourseFacts, load_course_facts
from services.flows.teaching.question_checks import QuestionToCheck, list_questions_to_check
from services.flows.teaching.reteach import ConceptToReteach, list_concepts_to_reteach
from services.flows.teaching.students import Student, find_students, with_plans
from services.lms import vendor_of
from services.store.database import snapshot
from services.store.outbound import channels
from services.store.students import answer_counts, replanning
from services.store.teaching import plan_actions, today
from services.store.teaching.student_lists import StudentFilter

FIRST_STUDENTS = 5
FIRST_CONCEPTS = 3


@dataclass(frozen=True)
class ToDo:
    undelivered: int  # notes that the LMS refused, or may not have got
    quiet: int  # students to get in touch with
    unsent: int  # students whose plan waits to be sent
    questions: Sequence[QuestionToCheck]
    reteach: Sequence[ConceptToReteach]
    without_practice: Sequence[tuple[str, int]]  # concepts, each with the students who can open nothing on it

    @property
    def is_empty(self) -> bool:
        return not any(vars(self).values())


@dataclass(frozen=True)
class TodayPage:
    facts: CourseFacts
    review: Review | None
    summary: today.ClassSummary
    replies: Sequence[Reply]  # that wait for the teacher
    to_do: ToDo
    first_students: Sequence[Student]  # the most urgent of those not yet dealt with
    untaught: Sequence[str]  # concepts that are left out of everyone's plans
    counts: answer_counts.AnswerCounts
    practice_setup_url: str | None  # the LMS's page on which to open questions for practice
    updating: bool  # plans are being redone after a change to the course


def load_today_page(course: Course) -> TodayPage:
    with snapshot() as db:
        summary = today.summarise_class(db, course, students=FIRST_STUDENTS, concepts=FIRST_CONCEPTS)
        first_students = find_students(db, course, StudentFilter(ids=summary.first_ids))
        return TodayPage(
            facts=load_course_facts(db, course),
            review=weekly_results.review_of(db, course, ()),
            summary=summary,
            replies=load_waiting_replies(db, course),
            to_do=_load_to_do(db, course),
            first_students=with_plans(db, course, first_students),
            untaught=plan_actions.list_untaught(db, course.id),
            counts=answer_counts.count_answers(db, course.id),
            practice_setup_url=_find_practice_setup_url(db, course),
            updating=replanning.is_catching_up(db, course.id),
        )


def _load_to_do(db: Connection, course: Course) -> ToDo:
    return ToDo(
        undelivered=count_undelivered(db, course),
        quiet=drafts.count_to_get_in_touch(db, course),
        unsent=drafts.count_plans_to_send(db, course),
        # A tutor who is limited to a section cannot settle what holds for the whole course.
        questions=[] if course.is_limited else list_questions_to_check(db, course),
        reteach=list_concepts_to_reteach(db, course),
        without_practice=[] if course.is_limited else today.count_without_practice(db, course),
    )


def _find_practice_setup_url(db: Connection, course: Course) -> str | None:
    plugin = vendor_of(channels.source_kind(db, course.source_id)).plugin
    site = plugin and channels.plugin_site_url(db, course)
    return plugin.practice_setup_url(site, quote(course.key, safe="")) if plugin and site else None
