"""The pages that a student reads."""

from flask import Blueprint, g, render_template

from services.flows.learning import student_page
from webhooks.pages import guard

blueprint = Blueprint("learn", __name__, url_prefix="/learn/<secret>")
guard.protect(blueprint, "student")


@blueprint.get("/")
def notes() -> str:
    return render_template(
        "learning/notes.html", page=student_page.load_notes_page(g.course, g.visitor.person_id)
    )
