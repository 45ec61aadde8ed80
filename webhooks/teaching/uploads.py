"""The pages that take a teacher's files, show what they will change, and undo them."""

from typing import Any
from uuid import UUID

from flask import Blueprint, g, redirect, render_template, request, url_for
from werkzeug import Response

from services.core.errors import FieldError, InputError, NotFoundError
from services.core.language import _
from services.files.catalogue import FILE_KINDS
from services.files.choices import CHOICE_NAMES, ChoiceNeededError, Choices
from services.flows.teaching import teacher_files
from webhooks.pages.guard import MAX_UPLOAD_MEGABYTES
from webhooks.pages.refusals import refused_on
from webhooks.teaching import import_wording
from webhooks.teaching.notices import redirect_saying, then_replanning

blueprint = Blueprint("uploads", __name__, url_prefix="/setup")


@blueprint.get("/uploads")
def form(file_fault: str | None = None) -> str:
    page = teacher_files.load_uploads_page(g.course, page=request.args.get("page", 1, int))
    offered = {
        key: kind
        for key, kind in FILE_KINDS.items()
        if key not in page.foreign_kinds and not kind.operator_only
    }
    return render_template(
        "teaching/setup_uploads.html",
        kinds=offered,
        page=page,
        megabytes=MAX_UPLOAD_MEGABYTES,
        file_fault=file_fault,
        words=import_wording,
    )


@blueprint.post("/uploads")
@refused_on(form)
def upload() -> Response | tuple[str, int]:
    if g.is_too_large:
        fault = _(
            "That file is too large, so nothing was imported. A file can be up to %(most)s MB: "
            "split it, or ask your administrator to import it.",
            most=MAX_UPLOAD_MEGABYTES,
        )
        return form(fault), 413  # a browser that is cut off while it sends would not follow a redirect
    if not (file := request.files.get("file")):
        raise FieldError({"file": _("Choose a file.")})
    key = teacher_files.keep_file(g.course, file.filename or "", file.read())
    return redirect(url_for(".preview", key=key, **_answers()), 303)


@blueprint.get("/uploads/<uuid:key>")
def preview(key: UUID) -> str | tuple[str, int] | Response:
    """Show what a waiting file will change, or ask what its reading leaves in doubt."""
    if teacher_files.is_imported(key):
        return _already_imported()
    shown = {"key": key, "answers": _answers(), "words": import_wording}
    try:
        file = teacher_files.preview_file(g.course, key, *_choices())
    except ChoiceNeededError as doubt:
        quiz_names = teacher_files.list_quizzes(g.course)
        return render_template("teaching/upload_question.html", doubt=doubt, quiz_names=quiz_names, **shown)
    except (InputError, NotFoundError) as error:
        return form(str(error)), 400
    return render_template("teaching/upload_preview.html", file=file, **shown)


@blueprint.post("/uploads/<uuid:key>")
def confirm(key: UUID) -> Response | tuple[str, int]:
    try:
        file = teacher_files.import_file(g.visitor, key, *_choices())
    except ChoiceNeededError:  # the course has changed since the preview
        return redirect(url_for(".preview", key=key, **_answers()), 303)
    except (InputError, NotFoundError) as error:
        return form(str(error)), 400
    if file is None:
        return _already_imported()
    notice = import_wording.describe_import(file.read, file.applied.changes)
    return redirect_saying(
        notice if file.applied.changes.changes_nothing else then_replanning(notice), ".form"
    )


@blueprint.post("/uploads/<uuid:key>/discard")
def discard(key: UUID) -> Response:
    if teacher_files.is_imported(key):
        return _already_imported()
    teacher_files.discard_file(g.course, key)
    return redirect_saying(_("Nothing was imported."), ".form")


@blueprint.get("/imports/<int:import_id>/undo")
def preview_undo(import_id: int) -> str | Response:
    try:
        undone = teacher_files.get_own_import(g.course, import_id)
        changes = teacher_files.undo_import(g.course, import_id, dry_run=True)
    except NotFoundError as error:
        return redirect_saying(str(error), ".form")
    return render_template("teaching/import_undo.html", undone=undone, changes=changes, words=import_wording)


@blueprint.post("/imports/<int:import_id>/undo")
def undo(import_id: int) -> Response:
    try:
        changes = teacher_files.undo_import(g.course, import_id, dry_run=False)
    except NotFoundError as error:
        return redirect_saying(str(error), ".form")
    notice = " ".join([_("The import is undone."), import_wording.summarise(changes)])
    return redirect_saying(notice if changes.changes_nothing else then_replanning(notice), ".form")


def _answers() -> dict[str, Any]:
    """Return what the teacher has said about the file so far. Each page passes it on to the next."""
    return {name: value for name in ("kind", *CHOICE_NAMES) if (value := request.values.get(name))}


def _choices() -> tuple[str | None, Choices]:
    answers = _answers()
    if (kind := answers.get("kind")) and kind not in FILE_KINDS:
        raise InputError(_("%(answer)r is not one of the answers offered.", answer=kind))
    return kind, Choices.from_texts(answers)


def _already_imported() -> Response:
    return redirect_saying(_("That file has been imported already, so nothing more was changed."), ".form")
