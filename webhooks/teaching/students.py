"""The pages that a teacher reads about students."""

from flask import g, render_template, request

from services.flows.teaching import student_pages
from webhooks.pages.display import page_number
from webhooks.teaching.views import STUDENT, blueprint


@blueprint.get("/students")
def students() -> str:
    search, concept = request.args.get("search", "").strip(), request.args.get("concept", "")
    group = request.args.get("group", type=int)
    page = student_pages.load_student_list_page(
        g.course, search=search, concept=concept, group=group, page=page_number()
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
