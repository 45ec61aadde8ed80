"""The screen of concepts, and the pages that confirm a merge or a deletion."""

from collections.abc import Iterator
from typing import Annotated, Literal

from flask import Blueprint, g, redirect, render_template, request, url_for
from pydantic import Field
from werkzeug import Response

from services.core.errors import InputError
from services.core.language import _, format_list, ngettext
from services.core.map_changes import MapChange
from services.core.uploads import LinkKind
from services.flows.teaching import concept_page, concept_setup
from services.flows.teaching.concept_setup import Move, RowEdit, SavedEdits
from webhooks.pages.display import page_number
from webhooks.pages.forms import Address, Form, Name, RowId, read_form
from webhooks.pages.refusals import form_state, refused_on
from webhooks.teaching.notices import if_changed, redirect_saying, then_replanning

blueprint = Blueprint("concepts", __name__, url_prefix="/setup")

_NAMED_IN_NOTICE = 3


class ConceptsForm(Form):
    """A page of concepts. The first five fields have a value for each."""

    key: list[str]
    name: list[Annotated[str, Field(max_length=1000)]]  # one that is shown with its id can be long
    url: list[Address]
    was_name: list[str]
    was_url: list[str]
    concept: list[str]  # the ticked ones
    question: list[str]  # the ticked ones, each after the place of its concept, as in "2:101"
    all_found_in: list[str]
    move_to: Name = ""
    accept: str = ""
    action: Literal["save", "accept_all", "move", "merge", "delete"] = "save"

    def rows(self) -> list[RowEdit]:
        names, urls = dict(enumerate(self.was_name)), dict(enumerate(self.was_url))
        typed = enumerate(zip(self.key, self.name, self.url, strict=False))
        return [RowEdit(*row, names.get(place), urls.get(place)) for place, row in typed]

    def move(self) -> Move | None:
        # Enter in the field "Move to" presses the first button, which is Save.
        is_meant = self.action == "save" and self.move_to and (self.question or self.all_found_in)
        if self.action != "move" and not is_meant:
            return None
        key_at = {str(place): key for place, key in enumerate(self.key)}
        ticked = (each.partition(":") for each in self.question)
        questions = [(key_at[place], question) for place, _colon, question in ticked if place in key_at]
        return Move(self.move_to, questions, self.all_found_in, search_words())


class ChosenForm(Form):
    concept: list[str] = Field(min_length=1)


class MergeForm(ChosenForm):
    name: Name


class RestoreForm(Form):
    concept: str


class NoticesForm(Form):
    up_to: RowId


class LinkForm(Form):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    kind: LinkKind


def search_words() -> str:
    return request.args.get("search", "").strip()


@blueprint.get("/concepts")
def concepts() -> str:
    page = concept_page.load_concepts_page(
        g.course,
        search=search_words(),
        page=page_number(),
        only=request.args.get("only"),
        keys=request.form.getlist("key") if form_state(".save_concepts") else (),
    )
    return render_template("teaching/setup_concepts.html", page=page)


@blueprint.post("/concepts")
@refused_on(concepts)
def save_concepts() -> Response:
    """Save what was typed, whichever button was pressed, and then do what the button says."""
    form = read_form(ConceptsForm)
    needs_confirming = form.action in ("merge", "delete")
    if needs_confirming and not form.concept:
        raise InputError(_("Tick the concepts first, in the box beside each name."))
    # A name typed for a concept that is being merged may well be the other's. It is offered for the result.
    rows, merging = form.rows(), form.concept if form.action == "merge" else []
    new_names = [row.name for row in rows if row.key in merging and row.name != row.shown_name]
    saved = concept_setup.save_edits(
        g.course,
        [row._replace(shown_name=row.name) if row.key in merging else row for row in rows],
        accept=None if form.action == "accept_all" else [form.accept] if form.accept else [],
        move=form.move(),
    )
    notice = " ".join(_word_edits(saved, form.move_to))
    if needs_confirming:
        asking = url_for(
            f".ask_to_{form.action}", concept=form.concept, name=new_names[:1], notice=notice or None
        )
        return redirect(asking, 303)
    view = {name: request.args.get(name) for name in ("search", "page", "only")}
    if form.accept in form.key[1:]:  # so that the teacher can go on down the list
        view["_anchor"] = f"concept-{form.key.index(form.accept)}"
    return redirect_saying(if_changed(notice, notice), ".concepts", **view)


@blueprint.get("/concepts/merge")
def ask_to_merge() -> str:
    chosen = concept_setup.load_chosen(g.course, request.values.getlist("concept"))
    return render_template("teaching/setup_merge.html", chosen=chosen, merging=True)


@blueprint.post("/concepts/merge")
@refused_on(ask_to_merge)
def merge() -> Response:
    form = read_form(MergeForm)
    merged = concept_setup.merge_concepts(g.course, form.concept, form.name)
    notice = _("Merged %(concepts)s into “%(name)s”.", concepts=_name_some(merged), name=form.name)
    return redirect_saying(then_replanning(notice), ".concepts")


@blueprint.get("/concepts/delete")
def ask_to_delete() -> str:
    chosen = concept_setup.load_chosen(g.course, request.values.getlist("concept"))
    return render_template("teaching/setup_merge.html", chosen=chosen, merging=False)


@blueprint.post("/concepts/delete")
@refused_on(concepts)
def delete() -> Response:
    deleted = concept_setup.delete_concepts(g.course, read_form(ChosenForm).concept)
    return redirect_saying(
        then_replanning(_("Deleted %(concepts)s.", concepts=_name_some(deleted))), ".concepts"
    )


@blueprint.post("/concepts/restore")
@refused_on(concepts)
def restore() -> Response:
    name = concept_setup.restore_concept(g.course, read_form(RestoreForm).concept)
    return redirect_saying(
        if_changed(name, then_replanning(_("Restored “%(name)s”.", name=name))), ".concepts"
    )


@blueprint.post("/concepts/notices")
def dismiss_notices() -> Response:
    concept_setup.dismiss_notices(g.course, read_form(NoticesForm).up_to)
    return redirect(url_for(".concepts"), 303)


@blueprint.post("/links")
@refused_on(concepts)
def save_link() -> Response:
    form = read_form(LinkForm)
    names = concept_setup.save_link(g.course, form.source, form.target, form.kind)
    change = MapChange("no_link" if form.kind == "none" else form.kind, *(names or ("", "")))
    return redirect_saying(if_changed(names, then_replanning(change.word())), ".concepts")


def _word_edits(saved: SavedEdits, moved_to: str) -> Iterator[str]:
    if len(saved.renamed) > _NAMED_IN_NOTICE:
        yield ngettext("Renamed %(count)s concept.", "Renamed %(count)s concepts.", len(saved.renamed))
    else:
        yield from (MapChange("renamed", old, new).word() for old, new in saved.renamed)
    if saved.new_material:
        yield ngettext(
            "Saved the material of %(count)s concept.",
            "Saved the material of %(count)s concepts.",
            saved.new_material,
        )
    if saved.accepted_concepts:
        yield ngettext(
            "Accepted the suggestions for %(count)s concept and %(questions)s.",
            "Accepted the suggestions for %(count)s concepts and %(questions)s.",
            saved.accepted_concepts,
            questions=ngettext("%(count)s question", "%(count)s questions", saved.accepted_questions),
        )
    if saved.moved_questions:
        yield then_replanning(
            ngettext(
                "Moved %(count)s question to “%(name)s”.",
                "Moved %(count)s questions to “%(name)s”.",
                saved.moved_questions,
                name=moved_to,
            )
        )


def _name_some(names: list[str]) -> str:
    if len(names) > _NAMED_IN_NOTICE:
        return ngettext("%(count)s concept", "%(count)s concepts", len(names))
    return format_list([_("“%(name)s”", name=name) for name in names])
