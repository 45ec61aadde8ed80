"""`recourse explain`: study plans from files, with no server."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from services.cli.shared import JsonOption, collect_rarely, progress_bars, show
from services.core.errors import InputError
from services.core.progress import Progress

if TYPE_CHECKING:
    from services.flows.students.answer_logs import Log
    from services.flows.students.explain_files import ModelChoice

app = typer.Typer()

LOG_HELP = (
    "A table with a row for each answer: student, correct, question or concept, and perhaps time. "
    "Or a pyKT, DKVMN or AKT sequence file."
)
MODEL_FACTS = ("kind", "origin", "students", "auc", "accuracy", "log_loss", "calibration_error")
TABLE_COLUMNS = {
    "validity": "valid",
    "sparsity": "flips",
    "sparsity_rate": "rate",
    "actionability": "unactionable",
    "actionability_rate": "share",
    "seconds": "seconds",
    "path_unordered": "path",
    "path_greedy": "ordered",
}


def _file(help_: str) -> Any:
    return typer.Option(exists=True, dir_okay=False, metavar="FILE", help=help_)


@app.command()
def explain(
    answers: Annotated[Path, typer.Argument(exists=True, dir_okay=False, metavar="LOG", help=LOG_HELP)],
    questions: Annotated[
        Path | None, _file("Columns question, concept. Without it or a concept column, each question is one.")
    ] = None,
    links: Annotated[Path | None, _file("Columns from, to. Without it, training infers a graph.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="OURS=YOURS", help="Name a column, as in student=learner_no.")
    ] = None,
    student: Annotated[list[str] | None, typer.Option(metavar="ID", help="Plan only for these.")] = None,
    threshold: Annotated[float, typer.Option(help="Mastery under which a concept needs help.")] = 0.5,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The solver, or the table's rows.")
    ] = None,
    model: Annotated[
        Path | None, _file("A saved model or a pyKT checkpoint, to use without training.")
    ] = None,
    heads: Annotated[int | None, typer.Option(help="The attention heads of a pyKT SAKT checkpoint.")] = None,
    kind: Annotated[str | None, typer.Option(help="What to train: starter, dkt, dkvmn or sakt.")] = None,
    folds: Annotated[int | None, typer.Option(min=2, help="Also cross-validate the model.")] = None,
    save: Annotated[Path | None, typer.Option(dir_okay=False, metavar="FILE", help="Save the model.")] = None,
    table: Annotated[
        bool, typer.Option("--table", help="Compare solvers, as the KTCF paper's Table 1.")
    ] = False,
    test: Annotated[Path | None, _file("With --table: the test students' answers.")] = None,
    cases: Annotated[int, typer.Option(min=1, help="With --table: how many cases.")] = 200,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read 01/02/2024.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Make study plans from an answer log, or compare solvers on it. Needs no server."""
    methods = method or []
    if table and (student or threshold != 0.5):
        raise InputError("--student and --threshold are for plans, so they do not go with --table.")
    if not table and (test or len(methods) > 1):
        raise InputError("--test, and more than one --method, need --table.")
    if odd := [each for each in column or [] if "=" not in each]:
        raise InputError(f"Write --column as in student=learner_no, not {odd[0]!r}.")
    from services.flows.students.answer_logs import read_log

    collect_rarely()
    columns = dict(each.split("=", 1) for each in column or [])
    log = read_log(answers, questions, links, date_order, columns)
    tested = read_log(test, questions, links, date_order, columns) if test else None
    from services.flows.students import explain_files

    choice = explain_files.ModelChoice(model, heads, kind, folds, save)
    with progress_bars() as progress:
        if table:
            result = _compare_methods(log, tested, choice, methods, cases, progress)
        else:
            solver = methods[0] if methods else "search"
            planned = explain_files.plan_students(log, choice, student or [], threshold, solver, progress)
            plans = [{"student": key} | asdict(plan) for key, own in planned.plans.items() for plan in own]
            result = {
                "log": log.summary(),
                "model": planned.model,
                "unmapped_answers": log.unmapped_answers,
                "plans": plans,
            }
    if as_json:
        return show(result, as_json)
    read, about = result.pop("log"), result.pop("model")
    rows = _table_rows(result.pop("methods")) if table else [*map(_plan_row, result.pop("plans"))]
    show(read | {"model": {fact: about[fact] for fact in MODEL_FACTS if fact in about}} | result, as_json)
    if folds:
        show([{fact: fold[fact] for fact in MODEL_FACTS[2:]} for fold in about["folds"]], as_json)
    return show(rows, as_json)


def _compare_methods(
    log: "Log", test: "Log | None", choice: "ModelChoice", methods: list[str], count: int, progress: Progress
) -> dict[str, Any]:
    """Run the paper's comparison. Cases come from `test`, or else from students that were not trained on."""
    from services.counterfactual.solvers import find_solver
    from services.flows.students.explain_files import choose_model
    from services.papers import ktcf
    from services.tracing import split_students

    solvers = {method: find_solver(method) for method in methods or ktcf.TABLE_METHODS}
    model, about = choose_model(log, choice, progress, paper=True, test=test)
    students = (test or log).histories if test or choice.path else split_students(log.histories)[1]
    table = ktcf.compare_methods(ktcf.Experiment(model, log.syllabus), students, solvers, count, progress)
    return {"log": log.summary(), "model": about} | table


def _table_rows(methods: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"method": method} | {title: summary[name]["mean"] for name, title in TABLE_COLUMNS.items()}
        for method, summary in methods.items()
    ]


def _plan_row(plan: dict[str, Any]) -> dict[str, Any]:
    steps = (f"{s['concept']} ({s['correct_answers']}{', review' * s['review']})" for s in plan["steps"])
    facts = ("student", "target", "mastery", "mastery_after", "reaches_goal")
    return {fact: plan[fact] for fact in facts} | {"steps (correct answers)": " > ".join(steps)}
