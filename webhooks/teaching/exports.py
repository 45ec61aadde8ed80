"""CSV downloads."""

import csv
import io
from typing import Any

from flask import Blueprint, Response, g, send_file

from services.flows.teaching import exports, question_listings

blueprint = Blueprint("export", __name__, url_prefix="/export")


@blueprint.get("/plans.csv")
def plans() -> Response:
    return download("plans.csv", exports.export_plans(g.course))


@blueprint.get("/groups.csv")
def groups() -> Response:
    return download("groups.csv", exports.export_groups(g.course))


@blueprint.get("/mastery.csv")
def mastery() -> Response:
    return download("mastery.csv", exports.export_mastery(g.course))


@blueprint.get("/questions.csv")
def questions() -> Response:
    return download("questions.csv", question_listings.export_questions(g.course))


@blueprint.get("/class.csv")
def class_list() -> Response:
    return download("class.csv", exports.export_class_list(g.course))


def download(name: str, table: exports.ExportRows) -> Response:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_escape_formula, row) for row in table)
    # Excel needs the byte-order mark to read UTF-8.
    return send_file(
        io.BytesIO(text.getvalue().encode("utf-8-sig")), "text/csv", as_attachment=True, download_name=name
    )


def _escape_formula(cell: Any) -> Any:
    """Put a quote before text that starts like a formula, which a spreadsheet would run."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
