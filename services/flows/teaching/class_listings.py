"""The API's lists of courses and students."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel, Field

from services.flows.listings import Listing, QueryText, StudentQuery, next_page, student_keys
from services.store import courses, sources
from services.store.database import snapshot
from services.store.teaching import student_lists
from services.store.teaching.student_lists import StudentFilter, StudentOrder


class SourceQuery(BaseModel):
    source: QueryText


class CourseItem(BaseModel):
    course: str = Field(description="The id that the other lists take.")
    name: str | None
    start: date | None
    end: date | None
    timezone: str


class CourseList(Listing):
    items: list[CourseItem]


class StudentItem(BaseModel):
    student: str
    name: str | None
    sections: Sequence[str]
    last_active: date | None = Field(description="The day of their latest answer or activity.")
    quiet: bool = Field(description="They did nothing for a week in which the class was active.")
    needs_help: Sequence[str] = Field(description="The ids of concepts, the most pressing first.")
    opted_out: bool


class StudentList(Listing):
    items: list[StudentItem]


def list_courses(query: SourceQuery) -> CourseList:
    with snapshot() as db:
        found = courses.courses_of_source(db, sources.get_source(db, query.source).id)
    items = [
        CourseItem(course=it.key, name=it.name, start=it.starts_on, end=it.ends_on, timezone=it.timezone)
        for it in found
    ]
    return CourseList(items=items)


def list_students(query: StudentQuery, path: str) -> StudentList:
    with snapshot() as db:
        course = courses.get_course(db, query.source, query.course)
        only = student_keys(db, course, query.student) if query.student else None
        wanted = StudentFilter(ids=only, key_after=query.after)
        rows = student_lists.list_students(db, course, wanted, StudentOrder.KEY, limit=query.limit)
    items = [
        StudentItem(
            student=row.key,
            name=row.name,
            sections=course.visible_sections(row.sections),
            last_active=row.last_active,
            quiet=row.is_quiet,
            needs_help=row.needs_help or (),
            opted_out=row.opted_out,
        )
        for row in rows
    ]
    return StudentList(items=items, next=next_page(query, path, [row.key for row in rows]))
