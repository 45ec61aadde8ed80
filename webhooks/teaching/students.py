"""The pages that a teacher reads about students and sections."""

from typing import Any

from flask import g, render_template, request

from services.flows.teaching import section_pages, student_pages
from services.flows.teaching.students import StudentFilter, StudentOrder
from webhooks.pages.display import page_number
from webhooks.teaching.views import STUDENT, blueprint


@blueprint.context_processor
def offer_sections() -> dict[str, Any]:
    return {"list_section_choices": lambda: section_pages.list_section_choices(g.course)}


@blueprint.get("/students")
def students() -> str:
    show = request.args.get("show")
    wanted = StudentFilter(
        concept=request.args.get("concept"),
        group=request.args.get("group", type=int),
        needing_help=show == "help",
        at_risk=show == "risk",
        quiet=show == "quiet",
    )
    order = request.args.get("sort", StudentOrder.URGENCY, type=StudentOrder)
    page = student_pages.load_student_list_page(
        g.course, wanted, order, search=request.args.get("search", ""), page=page_number()
    )
    return render_template("teaching/students.html", page=page)


@blueprint.get(STUDENT)
def student(enrolment_id: int) -> str:
    return render_template(
        "teaching/student.html", page=student_pages.load_student_page(g.course, enrolment_id)
    )


@blueprint.get("/class")
def heat_map() -> str:
    page = student_pages.load_heat_map_page(g.course, page=page_number())
    return render_template("teaching/heat_map.html", page=page)


@blueprint.get("/sections")
def sections() -> str:
    return render_template("teaching/sections.html", page=section_pages.load_sections_page(g.course))
