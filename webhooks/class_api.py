"""The API's lists of courses and students."""

from flask import request

from services.flows.listings import StudentQuery
from services.flows.teaching import class_listings
from services.flows.teaching.class_listings import CourseList, SourceQuery, StudentList
from webhooks.api import blueprint, returns


@blueprint.get("/courses")
@returns(CourseList)
def courses(query: SourceQuery) -> CourseList:
    """A source's courses, the oldest first."""
    return class_listings.list_courses(query)


@blueprint.get("/students")
@returns(StudentList)
def students(query: StudentQuery) -> StudentList:
    """A course's present students, with their sections and when they were last active."""
    return class_listings.list_students(query, request.path)
