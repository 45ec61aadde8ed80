"""Reading study plans, with the names and links that people know."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row

from services.core.advice import AdviceStep, PlanProgress, StudyPlan
from services.core.checklist import is_step_finished
from services.core.records import Course
from services.flows.content.material import closed_material
from services.lms import vendor_of
from services.store.content import contents, questions, syllabus
from services.store.outbound import channels
from services.store.students import plans


def read_plans(
    db: Connection,
    course: Course,
    *,
    keys: Collection[str] | None = None,
    after: str = "",
    limit: int | None = None,
) -> list[StudyPlan]:
    """Read the open plans of present students, or of those with these ids."""
    return name_plans(db, course, plans.list_open_plans(db, course.id, keys=keys, after=after, limit=limit))


def name_plans(db: Connection, course: Course, rows: Sequence[Row]) -> list[StudyPlan]:
    """Fill in rows of plans, each with its `student` and `student_name`."""
    progress = [_progress_of(row) for row in rows]
    mentioned = {key for row in rows for step in row.advice["steps"] for key in step["questions"]}
    mentioned.update(key for own in progress for mistakes in own.mistakes for key in mistakes)
    names = CourseNames(db, course, mentioned)
    closed = closed_material(db, course, {row.enrolment_id for row in rows})
    return [names.plan(row, own, closed[row.enrolment_id]) for row, own in zip(rows, progress, strict=True)]


def _progress_of(row: Row) -> PlanProgress:
    """Read a plan's progress. Until a worker has stored some, nothing is done or known to be open."""
    if row.progress:
        return PlanProgress.model_validate(row.progress)
    count = len(row.advice["steps"])
    return PlanProgress(done=(0,) * count, right=(), reachable={}, mistakes=({},) * count)


class CourseNames:
    """The names and addresses of a course's concepts and assessments, and of some of its questions."""

    def __init__(self, db: Connection, course: Course, question_keys: Collection[str]) -> None:
        self._concepts = syllabus.concept_details(db, course)
        self._assessments = contents.assessment_details(db, course.id)
        self._questions = questions.question_details(db, course.id, question_keys)
        self._course_key, self._site = course.key, channels.plugin_site_url(db, course)
        self._plugin = vendor_of(channels.source_kind(db, course.source_id)).plugin if self._site else None

    def plan(self, row: Row, progress: PlanProgress, closed_urls: Collection[str]) -> StudyPlan:
        steps = zip(row.advice["steps"], progress.done, progress.mistakes, strict=True)
        named_steps = [self._step(*step, progress, row.reviewed) for step in steps]
        named = {
            "target_name": self._concept(row.target)["name"],
            "steps": [step | {"url": None} if step["url"] in closed_urls else step for step in named_steps],
            "model": row.model_id,
            "sent": row.sent_at,
            "assigned": row.assigned_at,
            "seen": row.seen_at,
        }
        return StudyPlan.model_validate({**row._mapping, **row.advice, **named})

    def _step(
        self,
        step: dict[str, Any],
        done: int,
        mistakes: dict[str, str | None],
        progress: PlanProgress,
        reviewed: Collection[str],
    ) -> dict[str, Any]:
        hosted = [key for key in step["questions"] if key in progress.hosted and key not in progress.right]
        practice = [
            self._question(key, progress.reachable.get(key))
            | {"right": key in progress.right, "reachable": key in progress.reachable}
            | {"hosted": key in hosted, "secret": key in progress.secret}
            | ({"url": self._practice_url(hosted[hosted.index(key) :])} if key in hosted else {})
            for key in step["questions"]
        ]
        return (
            step
            | self._concept(step["concept"])
            | {
                "done": done,
                "finished": is_step_finished(AdviceStep(**step), done, reviewed),
                "practice": practice,
                "mistakes": [self._question(*mistake) for mistake in mistakes.items()],
            }
        )

    def _practice_url(self, question_keys: Sequence[str]) -> str | None:
        if not (self._plugin and self._site):
            return None
        return self._plugin.practice_url(self._site, self._course_key, question_keys)

    def _concept(self, key: str) -> dict[str, Any]:
        name, url = self._concepts.get(key, (None, None))
        return {"name": name or key, "url": url}

    def _question(self, key: str, assessment_key: str | None) -> dict[str, Any]:
        question, assessment = self._questions.get(key), self._assessments.get(assessment_key or "")
        return {
            "question": key,
            "name": question and question.name,
            "text": question and question.text,
            "url": (question and question.url) or (assessment and assessment.url),
            "assessment": assessment_key,
            "assessment_name": assessment and assessment.name,
        }
