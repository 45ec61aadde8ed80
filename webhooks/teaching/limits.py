"""What a tutor whom the LMS limits to some sections may not do, because it concerns the whole course."""

from flask import g, request
from werkzeug.exceptions import Forbidden

from services.core.language import _

# Endpoints, or the starts of their names.
_COURSE_WIDE = (
    "teach.setup.",
    "teach.uploads.",
    "teach.pilot.setup",
    "teach.pilot.start",
    "teach.pilot.stop",
    "teach.concepts.",
    "teach.assessments.",
    "teach.act.mark_taught",
    "teach.act.mark_untaught",
    "teach.act.mark_as_staff",
    "teach.act.set_writing_limit",
)
_COURSE_WIDE_FORMS = ("teach.questions.",)


def refuse_course_wide() -> None:
    refused = _COURSE_WIDE + _COURSE_WIDE_FORMS if request.method == "POST" else _COURSE_WIDE
    if g.course.is_limited and str(request.endpoint).startswith(refused):
        raise Forbidden(
            _(
                "This concerns the whole course, and your LMS limits you to your own sections. "
                "Ask a teacher of the whole course."
            )
        )
