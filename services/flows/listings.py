"""What the API's lists share: their queries and their paging."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import urlencode

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from services.core.records import Course
from services.core.settings import settings
from services.store.people import enrolments, identities

QueryText = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]


class CourseQuery(BaseModel):
    source: QueryText
    course: QueryText


class StudentQuery(CourseQuery):
    student: QueryText = Field("", description="Only this student, by id or alias.")
    limit: int = Field(500, ge=1, le=2000, description="Students on a page.")
    after: QueryText = Field("", description="Where the page starts; follow `next` rather than set this.")


class Listing(BaseModel):
    next: str | None = Field(default=None, description="The next page's URL.")


def student_keys(db: Connection, course: Course, only: str = "") -> dict[int, str]:
    """Map each enrolment to its student's id; with `only`, just for the person who goes by that."""
    found = list(identities.find_people(db, course.source_id, [only]).values()) if only else None
    return enrolments.person_keys(db, course.id, found)


def next_page(query: StudentQuery, path: str, students: Sequence[str]) -> str | None:
    if len(set(students)) < query.limit:
        return None
    following = query.model_dump(exclude_defaults=True) | {"after": students[-1]}
    return f"{settings().public_url}{path}?{urlencode(following)}"
