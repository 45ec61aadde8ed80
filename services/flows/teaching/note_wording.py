"""Turning a draft into each student's own note."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from services.core.advice import LinkedQuestion, NamedStep, StudyPlan
from services.core.deliveries import Wording
from services.core.errors import InputError, TooLargeError
from services.core.language import _, format_number, in_language
from services.core.merge_fields import MergeField, fill_fields, find_fields, first_name_of
from services.core.note_kinds import NotePurpose
from services.core.records import Visitor
from services.flows.content.material import closed_material
from services.flows.outbound import messages
from services.flows.teaching.drafts import Draft
from services.flows.teaching.weekly_notes import WeeklyPlans, load_weekly_plans, word_weekly_plan
from services.store.content import syllabus
from services.store.teaching.audiences import Addressee

MAX_SUBJECT = 200
MAX_TEXT = 3500
_PLACES_PER_STEP = (3, 1, 0)  # links to quizzes; fewer where the inbox would not take the note


def check_wording(subject: str, text: str) -> None:
    if not (0 < len(subject) <= MAX_SUBJECT and 0 < len(text) <= MAX_TEXT):
        raise InputError(
            _(
                "Write a subject of up to %(subject)s characters and a message of up to %(text)s.",
                subject=format_number(MAX_SUBJECT),
                text=format_number(MAX_TEXT),
            )
        )
    find_fields(text)
    if MergeField.PLAN in find_fields(subject):
        raise InputError(_("%(field)s is too long for a subject.", field=MergeField.PLAN.written))


def name_addressee(student: Addressee) -> str:
    return student.name or _("Student %(id)s", id=student.shown_key)


class NoteWriter:
    """Fills in one draft for any of these students.

    A note is in the course's language, and a fault is in the teacher's.
    """

    def __init__(self, db: Connection, visitor: Visitor, draft: Draft, students: Collection[int]) -> None:
        check_wording(draft.subject, draft.text)
        self._db, self._draft, self._course = db, draft, visitor.course
        self._fields = find_fields(draft.subject) | find_fields(draft.text)
        self._check_size = messages.load_size_check(db, visitor.course, visitor.person_id)
        may_pass_on = draft.purpose in (NotePurpose.GROUP, NotePurpose.PERSONAL)
        self._concept_name = self._material_url = None
        with in_language(visitor.course.language):
            self.weekly_plans = (
                load_weekly_plans(db, visitor.course, students) if may_pass_on else WeeklyPlans(None, {})
            )
            if draft.concept:
                name, url = syllabus.concept_details(db, visitor.course).get(draft.concept, (None, None))
                self._concept_name, self._material_url = name or draft.concept, url

    def write(self, student: Addressee, plan: StudyPlan | None) -> Wording:
        """Write a student's note, with as many of their plan's links as their inbox will take."""
        self._check_fields(student, plan)
        for places in _PLACES_PER_STEP:
            with in_language(self._course.language):
                wording = self._fill(student, plan, places)
            try:
                if student.confirmed:
                    self._check_size(wording)
                return wording
            except TooLargeError as error:
                reason = str(error)
        raise TooLargeError(
            _("Shorten the note for %(student)s. %(reason)s", student=name_addressee(student), reason=reason)
        )

    def _check_fields(self, student: Addressee, plan: StudyPlan | None) -> None:
        is_for_group = self._draft.purpose is NotePurpose.GROUP
        for field in (MergeField.CONCEPT,) if is_for_group else (MergeField.PLAN, MergeField.CONCEPT):
            if field in self._fields and not (plan or self._concept_name):
                raise InputError(
                    _(
                        "This draft has no plan for %(student)s, so %(field)s would be empty. Take it out.",
                        student=name_addressee(student),
                        field=field.written_in(self._course.language),
                    )
                )

    def _fill(self, student: Addressee, plan: StudyPlan | None, places: int) -> Wording:
        first_name = first_name_of(student.name)
        values = {
            MergeField.FIRST_NAME: first_name,
            MergeField.NAME: first_name and student.name,
            MergeField.PLAN: _word_plan(plan, places) if plan else self._word_without_study_plan(student),
            MergeField.CONCEPT: plan.target_name if plan else self._concept_name,
            MergeField.COURSE: self._course.name or _("the course"),
        }
        subject = " ".join(fill_fields(self._draft.subject, values).split()) or _("A note from your teacher")
        if len(subject) > MAX_SUBJECT:
            subject = f"{subject[: MAX_SUBJECT - 1]}…"
        return Wording(subject, fill_fields(self._draft.text, values))

    def _word_without_study_plan(self, student: Addressee) -> str:
        """Word what stands in for a study plan. With none, nobody knows that they can open any question."""
        if self._draft.purpose is NotePurpose.GROUP:
            return word_weekly_plan(self.weekly_plans.by_student.get(student.id))
        lines = [_("Go over your notes on it, and ask me about anything that is unclear.")]
        url = self._material_url
        if url and url not in closed_material(self._db, self._course, [student.id])[student.id]:
            lines.append(_("Material: %(link)s", link=url))
        return "\n".join(lines)


def _word_plan(plan: StudyPlan, places: int) -> str:
    return "\n\n".join("\n".join(_step_lines(n, step, places)) for n, step in enumerate(plan.steps, 1))


def _step_lines(number: int, step: NamedStep, places: int) -> list[str]:
    """Word a step, with a line for its material and for each place where its questions are."""
    lines = [
        _(
            "%(number)s. %(concept)s: %(task)s.",
            number=format_number(number),
            concept=step.name,
            task=_("done") if step.finished else step.task(),
        )
    ]
    if step.finished or not places:
        return lines
    if step.url:
        lines.append(_("Material: %(link)s", link=step.url))
    lines += [
        _("Go over your mistakes in %(place)s: %(link)s", place=name, link=url)
        if url
        else _("Go over your mistakes in %(place)s.", place=name)
        for url, name in _places(step.mistakes)[:places]
    ]
    to_do = [question for question in step.practice if question.reachable and not question.right]
    # The first link to the practice page leads on to the others.
    lines += [_("Practise here: %(link)s", link=question.url) for question in to_do if question.hosted][:1]
    in_quizzes = _places([question for question in to_do if not question.hosted])[:places]
    return lines + [
        _("Practise in %(place)s: %(link)s", place=name, link=url)
        if url
        else _("Practise in %(place)s.", place=name)
        for url, name in in_quizzes
    ]


def _places(questions: Sequence[LinkedQuestion]) -> list[tuple[str | None, str]]:
    """List where these questions are: the address, if it is known, and the name."""
    known = (question for question in questions if question.url or question.assessment_name)
    return list({each.url or each.assessment: (each.url, each.place) for each in known}.values())
