"""The pages that a teacher reads."""

from flask import Blueprint, g, render_template, request

from services.flows.teaching import model_card, teacher_pages
from webhooks.pages.display import page_number

blueprint = Blueprint("teach", __name__, url_prefix="/teach/<secret>")

STUDENT = f"/students/<int(max={2**63 - 1}):enrolment_id>"


@blueprint.get("/")
def today() -> str:
    return render_template("teaching/today.html", **teacher_pages.today(g.course))


@blueprint.get("/students")
def students() -> str:
    search, concept = request.args.get("search", "").strip(), request.args.get("concept", "")
    group = request.args.get("group", type=int)
    found = teacher_pages.student_list(
        g.course, search=search, concept=concept, group=group, page=page_number()
    )
    return render_template("teaching/students.html", **found)


@blueprint.get(STUDENT)
def student(enrolment_id: int) -> str:
    return render_template("teaching/student.html", **teacher_pages.student_page(g.course, enrolment_id))


@blueprint.get("/groups")
def groups() -> str:
    return render_template("teaching/groups.html", **teacher_pages.groups_page(g.course))


@blueprint.get("/class")
def heat_map() -> str:
    strong = max(0.8, (1 + g.course.threshold) / 2)
    return render_template(
        "teaching/heat_map.html", strong=strong, **teacher_pages.heat_map(g.course, page=page_number())
    )


@blueprint.get("/model")
def model() -> str:
    return render_template("teaching/model_card.html", **model_card.model_card(g.course))
