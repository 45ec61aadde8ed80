"""A Canvas course's dates, assignments, quizzes and modules."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from services.core.fetching import FetchedSnapshot
from services.core.readings import ALL_TERMS, Assessment, LearningOutcome
from services.core.snapshots import CourseOutline, CoursePage, OutlinedAssessment, SnapshotKind
from services.core.uploads import fault_in_dates
from services.events.canvas import quiz_key
from services.events.values import fingerprint
from services.lms.canvas import replies
from services.lms.canvas.client import CanvasClient, Resource
from services.lms.canvas.state import CourseState

VIEW_CONTENT = "Course Content - view"
EDIT_QUIZZES = "Assignments and Quizzes - edit"
VIEW_GRADES = "Grades - view all grades"
COURSE = Resource("the course", VIEW_CONTENT)
ASSIGNMENTS = Resource("assignments", VIEW_CONTENT)
QUIZZES = Resource("quizzes", VIEW_CONTENT)
MODULES = Resource("modules", VIEW_CONTENT)
NEW_QUIZZES = Resource("New Quizzes' settings", EDIT_QUIZZES)
GROUPS = Resource("the members of groups", "Groups - view all student groups")
TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Gate:
    """What a module asks before something in it can be opened."""

    is_hidden: bool = False
    has_requirements: bool = False
    unlock_at: datetime | None = None


@dataclass(frozen=True)
class Quiz:
    """A graded quiz, Classic or New, as it bears on who can take it."""

    assignment: replies.Assignment
    attempts: int | None
    is_supervised: bool  # it needs a code, or must be taken in a certain place
    gate: Gate
    classic: replies.ClassicQuiz | None = None
    new: replies.NewQuiz | None = None


@dataclass
class Contents:
    site: str
    course: replies.CanvasCourse
    assignments: dict[str, replies.Assignment]
    modules: list[replies.Module]
    quizzes: dict[str, Quiz] = field(default_factory=dict)  # by assignment
    practice_quizzes: dict[str, replies.ClassicQuiz] = field(default_factory=dict)  # by assessment
    group_members: dict[str, list[str]] = field(default_factory=dict)  # of groups with their own dates

    @property
    def path(self) -> str:
        return f"/api/v1/courses/{self.course.id}"

    @property
    def is_open(self) -> bool:
        return self.course.workflow_state == "available" and not self.course.concluded

    def has_ended(self, now: datetime) -> bool:
        is_over = self.course.concluded or self.course.workflow_state == "completed"
        return is_over or (self.course.ends_at is not None and self.course.ends_at <= now)

    def classic_quizzes(self) -> dict[str, replies.ClassicQuiz]:
        """Return the published Classic Quizzes by assessment, with those for practice."""
        graded = {key: quiz.classic for key, quiz in self.quizzes.items() if quiz.classic}
        return {key: quiz for key, quiz in (graded | self.practice_quizzes).items() if quiz.published}

    def digest(self, now: datetime) -> str:
        """Sum up all that bears on every student's marks, or on what they can open."""
        said: list[object] = [
            self.is_open,
            {key: each.points_possible for key, each in self.assignments.items()},
            self.group_members,
        ]
        said += [item.id for module in self.modules for item, is_gated in module.gated_items() if is_gated]
        for quiz in self.quizzes.values():
            times = [quiz.gate.unlock_at]
            times += [
                time for each in quiz.assignment.overrides or () for time in (each.unlock_at, each.lock_at)
            ]
            if quiz.classic:
                times += [quiz.classic.show_correct_answers_at, quiz.classic.hide_correct_answers_at]
            terms = quiz.assignment.model_dump(
                exclude={"name", "has_submitted_submissions"}, exclude_unset=True
            )
            settings = quiz.classic or quiz.new
            said += [
                terms,
                settings and settings.model_dump(),
                quiz.gate,
                [time and time <= now for time in times],
            ]
        return fingerprint(said).hex()


def read_contents(client: CanvasClient, key: str, state: CourseState) -> Contents:
    path = f"/api/v1/courses/{key}"
    course = client.get(
        replies.CanvasCourse, COURSE, path, {"include[]": ["term", "concluded", "grading_scheme"]}
    )
    query = {"include[]": "overrides", "override_assignment_dates": "false"}
    assignments = client.get_all(replies.Assignment, ASSIGNMENTS, f"{path}/assignments", query)
    classic = client.get_all(replies.ClassicQuiz, QUIZZES, f"{path}/quizzes")
    new = {}
    state.problems.pop(NEW_QUIZZES.name, None)
    if any(each.is_quiz_lti_assignment for each in assignments):
        with state.if_allowed(NEW_QUIZZES, "Until then each is taken to allow one attempt."):
            listed = client.get_all(replies.NewQuiz, NEW_QUIZZES, f"/api/quiz/v1/courses/{key}/quizzes")
            new = {each.id: each for each in listed}
    state.problems.pop(ASSIGNMENTS.name, None)
    if any(each.has_overrides and each.overrides is None for each in assignments):
        state.problems[ASSIGNMENTS.name] = (
            f"Sections' and students' own dates are not read. Give the token's account \"{EDIT_QUIZZES}\"."
        )
    in_order = {each.id: each for each in sorted(assignments, key=lambda each: int(each.id))}
    contents = Contents(client.site, course, in_order, _read_modules(client, path))
    classic_of = {each.assignment_id: each for each in classic if each.quiz_type == "assignment"}
    for assignment in in_order.values():
        if quiz := classic_of.get(assignment.id):
            gate = gate_of(contents, "Quiz", quiz.id)
            supervised = quiz.has_access_code or bool(quiz.ip_filter)
            contents.quizzes[assignment.id] = Quiz(assignment, quiz.allowed_attempts, supervised, gate, quiz)
        elif assignment.is_quiz_lti_assignment:
            settings = new.get(assignment.id) or replies.NewQuiz(id=assignment.id)
            contents.quizzes[assignment.id] = _new_quiz(contents, assignment, settings)
    contents.practice_quizzes = {
        quiz_key(each.id): each for each in classic if each.quiz_type == "practice_quiz"
    }
    _read_group_members(client, contents, state)
    return contents


def _read_group_members(client: CanvasClient, contents: Contents, state: CourseState) -> None:
    overrides = (each for work in contents.assignments.values() for each in work.overrides or ())
    state.problems.pop(GROUPS.name, None)
    for group in sorted({each.group_id for each in overrides if each.group_id}):
        with state.if_allowed(GROUPS, "Until then a group's own dates are not followed."):
            users = client.get_all(replies.NamedRecord, GROUPS, f"/api/v1/groups/{group}/users")
            contents.group_members[group] = sorted(user.id for user in users)


def _new_quiz(contents: Contents, assignment: replies.Assignment, settings: replies.NewQuiz) -> Quiz:
    attempts = (settings.max_attempts if settings.limits_attempts else None) if settings.allows_retakes else 1
    supervised = bool(settings.needs_code or settings.filters_addresses)
    return Quiz(
        assignment, attempts, supervised, gate_of(contents, "Assignment", assignment.id), new=settings
    )


def _read_modules(client: CanvasClient, path: str) -> list[replies.Module]:
    modules = client.get_all(replies.Module, MODULES, f"{path}/modules", {"include[]": "items"})
    for module in modules:
        if module.items is None:
            module.items = client.get_all(replies.ModuleItem, MODULES, f"{path}/modules/{module.id}/items")
    return modules


def gate_of(contents: Contents, item_type: str, content_id: str) -> Gate:
    """Find the easiest way to something through the modules that hold it."""
    gates = [
        Gate(not module.published, has_requirements, module.unlock_at)
        for module in contents.modules
        for item, has_requirements in module.gated_items()
        if (item.type, item.content_id) == (item_type, content_id)
    ]
    always = datetime.min.replace(tzinfo=UTC)
    return min(
        gates, key=lambda it: (it.is_hidden, it.has_requirements, it.unlock_at or always), default=Gate()
    )


def outline(
    contents: Contents,
    questions_in: Mapping[str, tuple[str, ...]],
    outcomes: tuple[LearningOutcome, ...],
    pages: tuple[CoursePage, ...],
) -> FetchedSnapshot:
    """Describe the course and its assessments, with the questions that each one holds."""
    assessments = (*_assignments(contents), *_practice_quizzes(contents))
    outlined = tuple(
        OutlinedAssessment(
            it.assessment, it.name, it.visible is not False, questions_in.get(it.assessment, ())
        )
        for it in assessments
    )
    zone = ZoneInfo("UTC")
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        zone = ZoneInfo(contents.course.time_zone)
    details = CourseOutline(
        contents.course.name, _dates(contents.course, zone), zone.key, outlined, pages, contents.course.locale
    )
    return FetchedSnapshot(
        SnapshotKind.COURSE, "", assessments=assessments, outcomes=outcomes, details=details
    )


def _assignments(contents: Contents) -> Iterator[Assessment]:
    for key, assignment in contents.assignments.items():
        if assignment.grading_type == "not_graded":
            continue
        quiz = contents.quizzes.get(key)
        page = f"quizzes/{quiz.classic.id}" if quiz and quiz.classic else f"assignments/{key}"
        is_shown = contents.is_open and assignment.published
        yield Assessment(
            key,
            assignment.name,
            f"{contents.site}/courses/{contents.course.id}/{page}",
            due_at=assignment.due_at if assignment.published else None,  # hidden work is never missing
            opens_at=assignment.unlock_at,
            closes_at=assignment.lock_at,
            attempts=quiz.attempts if quiz else None,
            visible=None if is_shown and assignment.is_restricted else is_shown,
            blanks=ALL_TERMS,
        )


def _practice_quizzes(contents: Contents) -> Iterator[Assessment]:
    """Describe the practice quizzes. Canvas does not say who has one, so it is open only when all do."""
    for key, quiz in contents.practice_quizzes.items():
        gate, everyones = gate_of(contents, "Quiz", quiz.id), [quiz, *quiz.all_dates]
        is_shown = (
            contents.is_open
            and quiz.published
            and not (gate.is_hidden or quiz.has_access_code or quiz.ip_filter)
        )
        is_for_some = quiz.only_visible_to_overrides or gate.has_requirements
        openings = [gate.unlock_at, *(each.unlock_at for each in everyones)]
        yield Assessment(
            key,
            quiz.name,
            f"{contents.site}/courses/{contents.course.id}/quizzes/{quiz.id}",
            # An opening time would say that everyone is shown it.
            opens_at=None if is_for_some else max(filter(None, openings), default=None),
            closes_at=min((each.lock_at for each in everyones if each.lock_at), default=None),
            attempts=quiz.allowed_attempts,
            visible=None if is_shown and is_for_some else is_shown,
            blanks=ALL_TERMS,
        )


def _dates(course: replies.CanvasCourse, zone: ZoneInfo) -> tuple[date, date] | None:
    if not (course.starts_at and course.ends_at):
        return None
    # A course that ends at midnight has had its last day.
    first, last = (time.astimezone(zone).date() for time in (course.starts_at, course.ends_at - TICK))
    return None if fault_in_dates(first, last) else (first, last)
