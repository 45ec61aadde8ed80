"""The set-up page that gives questions their concepts and places them in assessments."""

from typing import Literal

from flask import g, render_template
from werkzeug import Response

from services.core.errors import FieldError
from services.core.language import _, ngettext
from services.flows.teaching import assessment_setup, question_setup
from webhooks.pages.display import page_number
from webhooks.pages.forms import Form, Name, read_form
from webhooks.pages.refusals import refused_on
from webhooks.teaching.concepts import blueprint, search_words
from webhooks.teaching.notices import if_changed, redirect_saying, then_replanning


class MappingForm(Form):
    concept: Name = ""
    assessment: str = ""
    question: list[str]
    scope: Literal["ticked", "found"]
    change: Literal["add", "remove", "forget", "place", "take_out"]


@blueprint.get("/questions")
def questions() -> str:
    page = question_setup.load_questions_page(g.course, search=search_words(), page=page_number())
    return render_template("teaching/setup_questions.html", page=page)


@blueprint.post("/questions")
@refused_on(questions)
def map_questions() -> Response:
    count, notice = _apply(read_form(MappingForm))
    return redirect_saying(if_changed(count, then_replanning(notice)), ".questions", search=search_words())


def _apply(form: MappingForm) -> tuple[int, str]:
    """Make the change, and return how many questions it changed, with words that say so."""
    keys, search, name = form.question if form.scope == "ticked" else None, search_words(), form.concept
    if form.change in ("add", "remove") and not name:
        raise FieldError({"concept": _("Name a concept.")})
    if form.change == "add":
        count = question_setup.add_concept(g.course, name, keys=keys, search=search)
        return count, ngettext(
            "Gave %(count)s question the concept “%(name)s”.",
            "Gave %(count)s questions the concept “%(name)s”.",
            count,
            name=name,
        )
    if form.change == "remove":
        count = question_setup.remove_concept(g.course, name, keys=keys, search=search)
        return count, ngettext(
            "Took “%(name)s” off %(count)s question.",
            "Took “%(name)s” off %(count)s questions.",
            count,
            name=name,
        )
    if form.change == "forget":
        count = question_setup.forget_choices(g.course, keys=keys, search=search)
        return count, ngettext(
            "Undid the concepts that were set by hand for %(count)s question.",
            "Undid the concepts that were set by hand for %(count)s questions.",
            count,
        )
    add = form.change == "place"
    count, name = assessment_setup.move_questions(
        g.course, form.assessment, keys=keys, search=search, add=add
    )
    if add:
        return count, ngettext(
            "Placed %(count)s question in “%(name)s”.",
            "Placed %(count)s questions in “%(name)s”.",
            count,
            name=name,
        )
    return count, ngettext(
        "Took %(count)s question out of “%(name)s”.",
        "Took %(count)s questions out of “%(name)s”.",
        count,
        name=name,
    )
