"""The pages that a teacher reads."""

from flask import Blueprint, g, render_template, request

from services.flows.teaching import model_card, teacher_pages
from webhooks.pages.display import page_number

blueprint = Blueprint("teach", __name__, url_prefix="/teach/<secret>")

STUDENT = f"/students/<int(max={2**63 - 1}):enrolment_id>"


@blueprint.get("/")
def today() -> str:
    return render_template("teaching/today.html", page=teacher_pages.load_today_page(g.course))


@blueprint.get("/students")
def students() -> str:
    search, concept = request.args.get("search", "").strip(), request.args.get("concept", "")
    group = request.args.get("group", type=int)
    page = teacher_pages.load_student_list_page(
        g.course, search=search, concept=concept, group=group, page=page_number()
    )
    return render_template("teaching/students.html", page=page)


@blueprint.get(STUDENT)
def student(enrolment_id: int) -> str:
    return render_template(
        "teaching/student.html", page=teacher_pages.load_student_page(g.course, enrolment_id)
    )


@blueprint.get("/groups")
def groups() -> str:
    return render_template("teaching/groups.html", page=teacher_pages.load_groups_page(g.course))


@blueprint.get("/class")
def heat_map() -> str:
    page = teacher_pages.load_heat_map_page(g.course, page=page_number())
    return render_template("teaching/heat_map.html", page=page)


@blueprint.get("/model")
def model() -> str:
    return render_template("teaching/model_card.html", page=model_card.load_model_card_page(g.course))
