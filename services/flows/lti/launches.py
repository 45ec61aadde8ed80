"""From an LMS's login request to a course's pages."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from services.core.errors import AuthenticationError, InputError, NotFoundError
from services.core.language import N_, _, match_language
from services.core.lti import Launch, Participant, Platform
from services.core.records import Course
from services.core.secrets import digest, new_secret
from services.core.uploads import Member
from services.events.values import identifier
from services.flows.lti import matching, rosters
from services.flows.people.access import PageRole, new_page_link
from services.flows.people.class_lists import save_roster
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.lms.lti.claims import read_launch
from services.lms.lti.launch import authorisation_url, verify_launch
from services.lms.lti.registration import tool_urls
from services.store import courses
from services.store.lti import course_launches, members
from services.store.lti.platforms import add_login, find_platforms, pin_deployment, take_login
from services.store.people import access, languages, sections

LOGIN_LIFETIME = timedelta(minutes=10)
PAGE_LIFETIMES = {"teacher": timedelta(hours=8), "student": timedelta(hours=2)}
ALREADY_USED = N_("This launch was already used or has expired. Open Recourse again from your course.")
ERASED = N_("Your records were erased from Recourse, so it cannot be opened for you.")


@dataclass(frozen=True)
class VerifiedLaunch:
    platform: Platform
    deployment_id: str
    launch: Launch
    language: str | None  # for a refusal


def begin_login(request: Mapping[str, str]) -> str:
    """Record a login, and return the platform's address to send the browser to."""
    if not (issuer := identifier(request.get("iss"))) or not request.get("login_hint"):
        raise InputError(
            _("The login needs `iss` and `login_hint`. Open Recourse from a course in your LMS.")
        )
    wanted = {"issuer": issuer}
    if client_id := identifier(request.get("client_id")):
        wanted["client_id"] = client_id
    state, nonce = new_secret(), new_secret()
    with transaction() as db:
        if not (platforms := find_platforms(db, **wanted)):
            raise NotFoundError(
                _(
                    "The LMS %(issuer)s with client id %(client)s is not registered. "
                    "An operator can add it with `recourse lti add`.",
                    issuer=repr(issuer),
                    client=repr(client_id),
                )
            )
        if len({each.client_id for each in platforms}) > 1:
            raise InputError(
                _(
                    "%(issuer)s is registered more than once, so its login must send `client_id`.",
                    issuer=repr(issuer),
                )
            )
        platform = max(platforms, key=lambda each: each.deployment_id == request.get("lti_deployment_id", ""))
        add_login(db, digest(state), nonce, platform.id, LOGIN_LIFETIME)
    return authorisation_url(platform, request, tool_urls().launch_url, state, nonce)


def use_launch(state: str, token: str) -> VerifiedLaunch:
    """Verify a launch and use up its login, whatever becomes of it."""
    with transaction() as db:
        if (login := take_login(db, digest(state))) is None:
            raise AuthenticationError(_(ALREADY_USED))
        deployments = find_platforms(db, issuer=login.issuer, client_id=login.client_id)
    platform, deployment_id, claims = verify_launch(token, deployments, login.nonce)
    launch = read_launch(platform, vendor_of(platform.kind).lti, claims)
    with transaction() as db:
        language = find_launch_language(db, platform.source_id, launch.course, launch.language)
    return VerifiedLaunch(platform, deployment_id, launch, language)


def find_launch_language(db: Connection, source_id: int, course_key: str, code: str | None) -> str | None:
    """Return the launch's language if we have it, or else that of its course, if we know the course."""
    if language := match_language(code):
        return language
    course = courses.find_course(db, source_id, course_key)
    return course.language if course else None


def complete_launch(verified: VerifiedLaunch) -> str:
    """Enrol the person, and return the address of the pages that the launch opens."""
    platform, deployment_id, launch = verified.platform, verified.deployment_id, verified.launch
    dialect = vendor_of(platform.kind).lti
    if (role := launch.participant.role) != "teacher":
        _demote(platform, launch)
    if role == "other":
        raise AuthenticationError(_("Recourse opens only for this course's own instructors and students."))
    with transaction() as db:
        must_pin = platform.deployment_id is None and not dialect.deploys_many_times
        if must_pin and not pin_deployment(db, platform.id, deployment_id):
            raise AuthenticationError(_("The deployment %(id)s is not registered.", id=repr(deployment_id)))
        course = courses.ensure_course(db, platform.source_id, launch.course) if role == "teacher" else None
        course = course or courses.find_course(db, platform.source_id, launch.course)
        if course is None:
            raise NotFoundError(_("Your teacher has not shared anything with you here yet."))
        person_id = _enrol(db, platform, course, launch, role)
        if role == "teacher":
            _record_teacher_launch(db, platform, course, launch)
        return open_pages(db, course, person_id, role)


def open_pages(db: Connection, course: Course, person_id: int, role: PageRole) -> str:
    """Return a new address of the pages that a launch opens."""
    return new_page_link(db, course.id, person_id=person_id, role=role, lifetime=PAGE_LIFETIMES[role])


def close_teacher_pages(db: Connection, course: Course, key: str) -> None:
    """Revoke the links of someone whom the LMS no longer calls a teacher here."""
    if (stored := members.course_members(db, course.id, key).get(key)) and stored.launched_as_teacher:
        members.set_launched_as_teacher(db, {stored.id: False})
        access.revoke_teacher_links(db, course.id, [stored.person_id])


def _demote(platform: Platform, launch: Launch) -> None:
    """Close the person's teacher pages, even if their launch then fails."""
    with transaction() as db:
        if course := courses.find_course(db, platform.source_id, launch.course):
            close_teacher_pages(db, course, _member(db, platform, launch.participant)[0].id)


def _member(db: Connection, platform: Platform, participant: Participant) -> tuple[Member, bool]:
    """Return who it is, and whether they were matched. A teacher has no events, so needs only a name."""
    if member := matching.match(db, platform, [participant]).get(participant.subject):
        return member, True
    return Member(f"unmatched:{participant.subject}", participant.name, participant.role), False


def _enrol(db: Connection, platform: Platform, course: Course, launch: Launch, role: PageRole) -> int:
    participant = launch.participant
    member, matched = _member(db, platform, participant)
    if not matched and role == "student":
        raise NotFoundError(_("Recourse cannot tell which student you are, so it has nothing to show you."))
    stored = members.course_members(db, course.id, member.id).get(member.id)
    if stored and stored.only_in_files:  # the launch must stand by itself, since an import can be undone
        stored = None
    teaching = stored and stored.role == "teacher" and stored.launched_as_teacher and not stored.left_at
    promoted = role == "teacher" and not teaching
    # Most launches change nothing, and so need not wait for the source's lock.
    if (
        not stored
        or not stored.confirmed
        or promoted
        or member.aliases
        or (member.name and {stored.name, stored.lms_name} != {member.name})
    ):
        # A teacher who previews the course as a student stays a teacher.
        member = member if promoted or stored is None else member._replace(role=None)
        if not save_roster(db, course, [member], ("role", "left") if promoted else ()):
            raise AuthenticationError(_(ERASED))
        stored = members.course_members(db, course.id, member.id)[member.id]
    if role == "teacher" and not stored.launched_as_teacher:
        members.set_launched_as_teacher(db, {stored.id: True})
    if participant.sections:
        sections.save_lms_sections(db, {stored.id: participant.sections})
    languages.save_lms_languages(db, {stored.id: launch.language})
    return stored.person_id


def _record_teacher_launch(db: Connection, platform: Platform, course: Course, launch: Launch) -> None:
    if launch.course_name and not course.name:
        courses.update_course(db, course.id, name=launch.course_name)
    course_launches.save_course_launch(db, course.id, platform.id, launch)
    rosters.queue_after_launch(db, course.id)
