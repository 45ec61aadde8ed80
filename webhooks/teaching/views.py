"""The pages that a teacher reads."""

from flask import Blueprint, g, render_template

from services.flows.teaching import group_page, model_card, today_page

blueprint = Blueprint("teach", __name__, url_prefix="/teach/<secret>")

STUDENT = f"/students/<int(max={2**63 - 1}):enrolment_id>"


@blueprint.get("/")
def today() -> str:
    return render_template("teaching/today.html", page=today_page.load_today_page(g.course))


@blueprint.get("/groups")
def groups() -> str:
    return render_template("teaching/groups.html", page=group_page.load_groups_page(g.course))


@blueprint.get("/model")
def model() -> str:
    return render_template("teaching/model_card.html", page=model_card.load_model_card_page(g.course))
