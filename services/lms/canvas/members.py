"""A Canvas course's people: their roles, sections, last visits and final results."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from services.core.fetching import FetchedSnapshot, KnownMember
from services.core.readings import Activity, EnrolmentChange, Role
from services.core.snapshots import Membership, SnapshotKind
from services.events.canvas import LEFT, ROLES
from services.lms.canvas import replies
from services.lms.canvas.client import CanvasClient, Resource
from services.lms.canvas.contents import Contents

ENROLMENTS = Resource("enrolments", "Users - view list")
SECTIONS = Resource("sections", "Users - view list")
STATES = ["active", "invited", "creation_pending", "completed", "inactive"]
ROLES_IN_ORDER: tuple[Role, ...] = ("teacher", "student", "other")
EVENT_DELAY = timedelta(minutes=1)  # the most by which an event's time follows what it tells of


@dataclass(frozen=True)
class Roll:
    """Everyone in a course. Canvas enrols a person once for each section and role."""

    enrolments: Mapping[str, Sequence[replies.Enrollment]]  # by person
    section_names: Mapping[str, str | None]

    def moved_students(self, known: Mapping[str, KnownMember]) -> set[str]:
        """Find those who have joined or changed section, and so have other dates."""
        return {
            person
            for person, own in self.enrolments.items()
            if any(_role(each) == "student" for each in own)
            and (person not in known or known[person].section_ids != _section_ids(own))
        }

    def members(self, known: Mapping[str, KnownMember]) -> dict[str, KnownMember]:
        return {
            person: KnownMember(
                _section_ids(own),
                tuple(each.id for each in own),
                known[person].events_from if person in known else None,
            )
            for person, own in self.enrolments.items()
        }


def read_roll(client: CanvasClient, contents: Contents) -> Roll:
    sections = client.get_all(replies.NamedRecord, SECTIONS, f"{contents.path}/sections")
    query = {"state[]": STATES, "include[]": "uuid"}
    by_person = defaultdict(list)
    for enrolment in client.get_all(replies.Enrollment, ENROLMENTS, f"{contents.path}/enrollments", query):
        by_person[enrolment.user_id].append(enrolment)
    return Roll(dict(by_person), {section.id: section.name for section in sections})


def is_before_events(member: KnownMember, time: datetime) -> bool:
    """Say whether something was done before events told of this person's activity, and so is not in them."""
    return member.events_from is None or time < member.events_from - EVENT_DELAY


def member_snapshots(roll: Roll, known: Mapping[str, KnownMember]) -> Iterator[FetchedSnapshot]:
    for person, own in roll.enrolments.items():
        present, ids = _present(own), _section_ids(own)
        role = min(map(_role, present), key=ROLES_IN_ORDER.index)
        membership = Membership(
            min((each.created_at for each in own if each.created_at), default=None),
            tuple(roll.section_names.get(key) or key for key in ids),
            ids,
            role == "teacher" and all(each.limit_privileges_to_course_section for each in present),
        )
        for each in own:
            has_left = each.enrollment_state in LEFT
            yield FetchedSnapshot(
                SnapshotKind.MEMBER,
                each.id,
                person,
                each.user_name,
                each.user_uuid,
                standing=EnrolmentChange(role, not has_left, membership=each.id),
                standing_since=each.updated_at if has_left else None,
                details=membership,
            )
        seen_at = max((each.last_activity_at for each in own if each.last_activity_at), default=None)
        if (
            role == "student"
            and seen_at
            and (person not in known or is_before_events(known[person], seen_at))
        ):
            visit = (seen_at, Activity("navigation"))
            yield FetchedSnapshot(SnapshotKind.ACTIVITY, f"visit {seen_at.date()}", person, activity=(visit,))
    for person, member in known.items():
        for deleted in set(member.memberships).difference(
            each.id for each in roll.enrolments.get(person, ())
        ):
            gone = EnrolmentChange(enrolled=False, membership=deleted)
            yield FetchedSnapshot(SnapshotKind.MEMBER, deleted, person, standing=gone)


def pass_mark_of(course: replies.CanvasCourse, given: float | None) -> float | None:
    """Return the percentage that passes. Canvas has no pass mark, so a scheme's lowest grade is the fail."""
    bounds = sorted({least for _, least in course.grading_scheme if least is not None})
    if given is None and course.grading_standard_id is not None and len(bounds) > 1:
        return round(100 * bounds[1], 6)
    return given


def result_snapshots(
    roll: Roll, contents: Contents, pass_mark: float | None, now: datetime
) -> Iterator[FetchedSnapshot]:
    """Give each student's final result once the course has ended."""
    totals = {person: _total(own) for person, own in roll.enrolments.items()}
    passed = {}
    if pass_mark is not None and contents.has_ended(now):
        passed = {person: total >= pass_mark for person, total in totals.items() if total is not None}
    if not any(passed.values()):  # then the gradebook does not hold the course's grades
        passed = {}
    ended_at = contents.course.ends_at
    for person in roll.enrolments:
        if person in passed:
            result = EnrolmentChange(result="pass" if passed[person] else "fail")
            yield FetchedSnapshot(
                SnapshotKind.GRADES, "result", person, standing=result, standing_since=ended_at
            )
        else:
            yield FetchedSnapshot(SnapshotKind.GRADES, "result", person)


def _total(own: Sequence[replies.Enrollment]) -> float | None:
    """Return a student's final percentage, in which work with no mark earns nothing."""
    studying = (each for each in own if _role(each) == "student" and each.enrollment_state not in LEFT)
    scores = (
        it for each in studying for it in (each.override_score, each.unposted_final_score, each.final_score)
    )
    return next((score for score in scores if score is not None), None)


def _role(enrolment: replies.Enrollment) -> Role:
    return ROLES.get(enrolment.type, "other")


def _present(own: Sequence[replies.Enrollment]) -> Sequence[replies.Enrollment]:
    """Leave out the enrolments that have ended, unless all have."""
    return [each for each in own if each.enrollment_state not in LEFT] or own


def _section_ids(own: Sequence[replies.Enrollment]) -> tuple[str, ...]:
    return tuple(sorted({each.course_section_id for each in _present(own) if each.course_section_id}))
