"""Commands that list a course's imports and undo one."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from services.cli.shared import CourseOption, JsonOption, SourceOption, show
from services.core.imports import ImportChanges

if TYPE_CHECKING:
    from services.flows.inbound.imports import ImportedFile

app = typer.Typer(help="List what has been imported into a course, and undo any of it.", no_args_is_help=True)

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]


@app.command("list")
def list_imports(source: SourceOption, course: CourseOption, as_json: JsonOption = False) -> None:
    """List a course's imports, the newest first."""
    from services.flows import course_settings
    from services.flows.inbound import undoing

    items = [
        {
            "id": each.id,
            "kind": each.kind,
            "file": each.file_name,
            "rows": each.rows,
            "assessment": each.assessment,
            "imported_at": each.imported_at and each.imported_at.isoformat(timespec="seconds"),
            "by": each.imported_at and ("teacher" if each.by_teacher else "operator"),
            "finished": each.finished,
        }
        for each in undoing.list_imports(course_settings.get_course(source, course))
    ]
    show({"items": items} if as_json else items, as_json)


@app.command()
def undo(
    import_id: Annotated[int, typer.Argument(metavar="ID", help="As `recourse imports list` gives it.")],
    source: SourceOption,
    course: CourseOption,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Leave a course as if one import had never come. Later imports and edits stay."""
    from services.flows import course_settings
    from services.flows.inbound import undoing

    changes = undoing.undo_import(course_settings.get_course(source, course), import_id, dry_run=dry_run)
    show({"id": import_id, "undone": not dry_run} | _describe_changes(changes, as_json), as_json)


def show_import(imported: "ImportedFile", as_json: bool) -> None:
    read, applied = imported.read, imported.applied
    result: dict[str, Any] = {
        "id": applied.id,
        "imported": applied.id is not None,
        "kind": read.kind,
        "rows": read.rows,
        "skipped_rows": read.skipped_rows,
        "ignored_columns": list(read.ignored_columns),
    }
    if read.from_grades_report:
        result["changed_marks"] = applied.changes.count("marks", "changed")
        result["added_marks"] = applied.changes.count("marks", "new")
    if applied.assumes_utc:
        result["warning"] = "Times with no zone are read as UTC until a `course` file gives a `timezone`."
    result |= _describe_changes(applied.changes, as_json)
    result["left_out"] = [_with_examples(asdict(each), as_json) for each in applied.left_out]
    show(result, as_json)


def _describe_changes(changes: ImportChanges, as_json: bool) -> dict[str, Any]:
    described: dict[str, Any] = {"changes": [_with_examples(asdict(each), as_json) for each in changes]}
    if changes.endangered_plans:
        described["given_plans_that_may_end"] = changes.endangered_plans
    return described | ({"also_changes": changes.other_runs} if changes.other_runs else {})


def _with_examples(row: dict[str, Any], as_json: bool) -> dict[str, Any]:
    return row if as_json else row | {"examples": " | ".join(row["examples"])}
