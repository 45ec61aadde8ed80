"""From the course's menu to its pages, through our own plugin."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from services.core.errors import AuthenticationError, NotFoundError
from services.core.language import _
from services.core.records import REWRITE, Course, Source
from services.core.secrets import digest
from services.flows.lti.launches import (
    ALREADY_USED,
    ERASED,
    close_teacher_pages,
    find_launch_language,
    open_pages,
)
from services.flows.transaction import transaction
from services.lms import vendor_of
from services.lms.vendor import MenuLaunch
from services.store import courses, sources
from services.store.inbound import facts, plugin_sites
from services.store.lti import members, menu_launches
from services.store.people import enrolments, erasures, identities, languages, sections
from services.store.students import replanning

_CLOCK_MARGIN = timedelta(minutes=10)  # the database's clock may be ahead of the one that checks expiry


@dataclass(frozen=True)
class VerifiedMenuLaunch:
    source: Source
    launch: MenuLaunch
    language: str | None  # for a refusal, or the page that says that the course is on its way


@dataclass(frozen=True)
class OpenedPages:
    url: str
    course_has_arrived: bool


def complete_launch(verified: VerifiedMenuLaunch) -> OpenedPages:
    """Enrol the person, and return the pages that the launch opens."""
    source, launch = verified.source, verified.launch
    with transaction() as db:
        known = members.look_up(db, source.id, [launch.person]).get(launch.person)
        key = known.key if known else launch.person
        course = courses.find_course(db, source.id, launch.course)
        stored = members.course_members(db, course.id, key).get(key) if course else None
        # Most launches change nothing, and so need not wait for the source's lock.
        if not (course and stored and stored.confirmed and stored.role == launch.role):
            course = _enrol(db, source, launch)
            stored = members.course_members(db, course.id, key)[key]
        if launch.role != "teacher":
            close_teacher_pages(db, course, key)
        elif not stored.launched_as_teacher:
            members.set_launched_as_teacher(db, {stored.id: True})
        if launch.role == "teacher" and launch.sections:
            sections.save_lms_sections(db, {stored.id: launch.sections})
        languages.save_lms_languages(db, {stored.id: launch.language})
        url = open_pages(db, course, stored.person_id, launch.role)
        return OpenedPages(url, plugin_sites.reports_course(db, course.id))


def use_launch(source_name: str, token: str) -> VerifiedMenuLaunch:
    """Verify a launch and use it up, whatever becomes of it."""
    with transaction() as db:
        source = next((each for each in sources.list_sources(db) if each.name == source_name), None)
        if not (source and (plugin := vendor_of(source.kind).plugin)):
            raise NotFoundError(_("Recourse does not know this site. Ask your administrator."))
        launch = plugin.verify_launch(token, plugin_sites.list_sites(db, source.id))
        kept_until = launch.expires_at + _CLOCK_MARGIN
        if not menu_launches.use_launch(db, digest(f"{source.id}:{launch.id}"), kept_until):
            raise AuthenticationError(_(ALREADY_USED))
        language = find_launch_language(db, source.id, launch.course, launch.language)
    return VerifiedMenuLaunch(source, launch, language)


def _enrol(db: Connection, source: Source, launch: MenuLaunch) -> Course:
    """Place someone in their course and role, ahead of the snapshots that will say the same."""
    sources.lock_source(db, source.id)
    if erasures.find_erased(db, source.id, [launch.person]):
        raise AuthenticationError(_(ERASED))
    course = courses.ensure_course(db, source.id, launch.course)
    person_id = identities.ensure_people(db, source.id, [launch.person])[launch.person]
    if launch.name:
        identities.name_people(db, {person_id: launch.name}, replace=False)
    [enrolment_id] = enrolments.ensure_enrolments(db, {(course.id, person_id): launch.made_at}).values()
    menu_launches.save_role(db, enrolment_id, launch.role, launch.made_at)
    changed = enrolments.derive_standings(db, [enrolment_id])
    replanning.replan_students(db, facts.with_answers(db, changed), REWRITE)
    return course
