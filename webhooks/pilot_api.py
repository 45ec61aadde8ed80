"""The API's view of pilots. Those routes that give effects load the statistics when they are first called."""

from flask import request

from services.flows.course_settings import get_course
from services.flows.listings import CourseQuery, StudentQuery
from services.flows.pilot import arm_listings
from services.flows.pilot.arm_listings import ArmList
from services.flows.pilot.reports import CoursePilotReport, PooledPilotReport
from services.flows.teaching.class_listings import SourceQuery
from webhooks.api import blueprint, returns


@blueprint.get("/pilot")
@returns(ArmList)
def pilot(query: StudentQuery) -> ArmList:
    """The arm into which each student of a course's pilot was drawn."""
    return arm_listings.list_arms(query, request.path)


@blueprint.get("/pilot/effects")
@returns(CoursePilotReport)
def pilot_effects(query: CourseQuery) -> CoursePilotReport:
    """What a course's pilot has found or, before it starts, what it could show."""
    from services.flows.pilot.reporting import report_on_course

    return report_on_course(get_course(query.source, query.course))


@blueprint.get("/pilot/pooled")
@returns(PooledPilotReport)
def pooled_effects(query: SourceQuery) -> PooledPilotReport:
    """The effects over all of a source's pilots that have had their final look."""
    from services.flows.pilot.reporting import report_on_source

    return report_on_source(query.source)
