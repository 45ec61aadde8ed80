"""Commands that bring data in and check it."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from services.cli.admin import source_app
from services.cli.imports import DryRunOption, show_import
from services.cli.shared import (
    CourseOption,
    JsonOption,
    SourceOption,
    collect_rarely,
    printable,
    progress_bars,
    show,
)

app = typer.Typer()

FileArgument = Annotated[Path, typer.Argument(exists=True, dir_okay=False, metavar="FILE")]
SHOWN_ROWS = 10


class Kind(StrEnum):
    AUTO = "auto"
    CONCEPTS = "concepts"
    LINKS = "links"
    QUESTIONS = "questions"
    ASSESSMENTS = "assessments"
    ANSWERS = "answers"
    ACTIVITY = "activity"
    SCORES = "scores"
    ROSTER = "roster"
    COURSE = "course"
    MOODLE_QUESTIONS = "moodle-questions"
    MOODLE_GRADES = "moodle-grades"
    MOODLE_GRADEBOOK = "moodle-gradebook"
    MOODLE_LOG = "moodle-log"
    MOODLE_COMPETENCIES = "moodle-competencies"
    CANVAS_GRADEBOOK = "canvas-gradebook"
    CANVAS_QUIZ = "canvas-quiz"
    CANVAS_OUTCOMES = "canvas-outcomes"
    CASE = "case"


@app.command("import")
def import_file(
    kind: Annotated[Kind, typer.Argument(metavar="KIND")],
    file: FileArgument,
    source: SourceOption,
    course: CourseOption,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How to read 01/02/2025, if the file does not show.")
    ] = None,
    concepts_from: Annotated[
        Literal["tags", "categories"] | None,
        typer.Option(help="For moodle-questions. By default, a question's category."),
    ] = None,
    quiz: Annotated[
        str | None,
        typer.Option(
            metavar="ID",
            help="For moodle-grades, the id in the quiz's URL; for canvas-quiz, its assignment's.",
        ),
    ] = None,
    questions: Annotated[
        str, typer.Option(metavar="IDS", help="For moodle-grades: the ids of Q. 1, Q. 2..., with commas.")
    ] = "",
    out_of: Annotated[
        str, typer.Option(metavar="MARKS", help="The full marks that a file does not state, with commas.")
    ] = "",
    unmatched: Annotated[
        Literal["skip", "add"] | None, typer.Option(help="What to do with names that match no student.")
    ] = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Import a file into a course, creating the course if needed. A bad file imports nothing."""
    from services.flows.inbound import imports

    collect_rarely()
    result = imports.import_file(
        None if kind is Kind.AUTO else kind,
        file,
        source,
        course,
        dry_run=dry_run,
        date_order=date_order,
        concepts_from=concepts_from,
        quiz=quiz,
        questions=questions.replace(",", " ").split(),
        out_of=out_of.replace(",", " ").split(),
        unmatched=unmatched,
    )
    show_import(result, as_json)


@app.command()
def backfill(file: FileArgument, source: SourceOption, as_json: JsonOption = False) -> None:
    """Load past xAPI statements from a JSON or JSON Lines export. Run it again to resume."""
    from services.flows.inbound import backfill

    collect_rarely()
    with progress_bars() as report:
        result = backfill.backfill(file, source, report)
    show(result, as_json)


@app.command()
def replay(
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")] = None,
    course: Annotated[str | None, typer.Option(metavar="ID", help="Only this course of the source.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Rebuild what came from the stored events. Imports stay, and nobody is notified."""
    from services.flows.inbound import backfill

    _course_needs_source(source, course)
    collect_rarely()
    with progress_bars() as report:
        events = backfill.replay(source, course, report)
    show({"events": events}, as_json)


@app.command()
def doctor(
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")] = None,
    course: Annotated[str | None, typer.Option(metavar="ID", help="Only this course of the source.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Say what is wrong with the service, and what each source and course still lacks."""
    from services.flows.upkeep import doctor, service_check

    _course_needs_source(source, course)
    reports = doctor.examine(source, course)
    problems = service_check.list_problems()
    if as_json:
        show({"problems": problems, "sources": [asdict(each) for each in reports]}, as_json)
        return
    if problems:
        _section("The service", problems, {})
    if not reports:
        print("There is no source yet. Add one with `recourse source add`.")
    for each in reports:
        tables: dict[str, list[Any]] = {
            "Rejected events": each.rejected_events,
            "Activities with no course": each.unplaced_activities,
        }
        _section(f"Source {each.source}", each.problems, tables)
        for report in each.courses:
            counts = ", ".join(
                f"{name} {getattr(report, name):,}" for name in ("students", "answers", "concepts", "links")
            )
            tables = {
                "Unmapped questions": report.unmapped_questions,
                "Quizzes with unusable answers": [quiz for quiz in report.quizzes if quiz.usable_share < 1],
            }
            _section(f"Course {report.course} of {each.source}: {counts}", report.problems, tables)


@source_app.command("canvas-account")
def canvas_account(name: str, root_account_uuid: str, as_json: JsonOption = False) -> None:
    """Accept events that Canvas signs for this root account, with no secret. An empty UUID stops that."""
    from services.flows.inbound import intake

    intake.trust_canvas_account(name, root_account_uuid)
    show({"source": name, "root_account_uuid": root_account_uuid or None}, as_json)


def _course_needs_source(source: str | None, course: str | None) -> None:
    if course and not source:
        raise typer.BadParameter("--course needs --source.")


def _section(title: str, problems: list[str], tables: dict[str, list[Any]]) -> None:
    print(printable(title))
    for problem in problems or ["Nothing is lacking."]:
        print(f"  - {problem}")
    for name, rows in tables.items():
        if rows:
            more = (
                f" (the first {SHOWN_ROWS} of {len(rows):,}; --json has all)"
                if len(rows) > SHOWN_ROWS
                else ""
            )
            print(f"\n{name}{more}")
            show(rows[:SHOWN_ROWS], as_json=False)
    print()
