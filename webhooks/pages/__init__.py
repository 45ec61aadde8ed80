"""Teachers' and students' pages, rendered on the server with no script and no cookie."""

from flask import Blueprint, Flask, g, render_template

from services.flows.learning import student_page
from webhooks.pages import actions, concepts, display, exports, guard, setup, uploads, views

learn = Blueprint("learn", __name__, url_prefix="/learn/<secret>")
guard.protect(learn, "student")
guard.protect(views.blueprint, "teacher")
for area in (actions, concepts, exports, setup, uploads):
    views.blueprint.register_blueprint(area.blueprint)


@learn.get("/")
def notes() -> str:
    return render_template(
        "pages/learner.html", **student_page.load_student_page(g.course, g.visitor.person_id)
    )


def register(app: Flask) -> None:
    display.register(app)
    app.register_blueprint(views.blueprint)
    app.register_blueprint(learn)
