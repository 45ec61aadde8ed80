"""The kinds of file that can be imported, as people are told of them."""

from dataclasses import dataclass

from services.core.language import N_


@dataclass(frozen=True)
class FileKind:
    """One of our tables, described by its columns, or another program's export, described by a hint."""

    title: str
    columns: tuple[str, ...] = ()
    optional_columns: tuple[str, ...] = ()
    hint: str | None = None
    operator_only: bool = False
    serves_as: tuple[str, ...] = ()  # an export is also taken as these kinds of table


FILE_KINDS = {
    "questions": FileKind(
        N_("Question map"), ("question",), ("concept", "assessment", "name", "text", "url")
    ),
    "assessments": FileKind(
        N_("Assessments"), ("assessment",), ("name", "url", "opens", "due", "closes", "attempts", "visible")
    ),
    "concepts": FileKind(N_("Concepts"), ("concept",), ("name", "url", "description")),
    "links": FileKind(N_("Links between concepts"), ("from", "to"), ("kind",)),
    "roster": FileKind(
        N_("Roster and final results"), ("student",), ("name", "role", "left", "result", "section")
    ),
    "answers": FileKind(
        N_("Answers"), ("student", "question", "correct", "time"), ("assessment", "response")
    ),
    "scores": FileKind(N_("Scores"), ("student", "assessment", "score", "max", "time"), ("due",)),
    "activity": FileKind(N_("Activity"), ("student", "type", "time"), ("count",)),
    "course": FileKind(
        N_("Course dates"), ("start", "end"), ("name", "curriculum", "timezone"), operator_only=True
    ),
    "moodle-questions": FileKind(
        N_("Moodle question bank"),
        hint=N_("from Question bank > Export, in Moodle XML format; its categories become concepts"),
        serves_as=("questions",),
    ),
    "moodle-grades": FileKind(
        N_("Moodle quiz grades"),
        hint=N_("from the quiz's Results > Grades > Download, in English"),
        serves_as=("answers",),
    ),
    "moodle-gradebook": FileKind(
        N_("Moodle gradebook"),
        hint=N_("from Grades > Export, in English, with Percentage ticked"),
        serves_as=("scores",),
    ),
    "moodle-log": FileKind(
        N_("Moodle log"), hint=N_("from Reports > Logs > Download"), serves_as=("activity",)
    ),
    "moodle-competencies": FileKind(
        N_("Moodle competencies"), hint=N_("the framework's CSV export"), serves_as=("concepts",)
    ),
    "canvas-gradebook": FileKind(
        N_("Canvas gradebook"), hint=N_("from Grades > Export"), serves_as=("scores", "roster")
    ),
    "canvas-quiz": FileKind(
        N_("Canvas Student Analysis report"),
        hint=N_("from the quiz's statistics or reports, in English"),
        serves_as=("answers",),
    ),
    "canvas-outcomes": FileKind(N_("Canvas outcomes"), hint=N_("the CSV export"), serves_as=("concepts",)),
    "case": FileKind(N_("CASE framework"), hint=N_("JSON"), serves_as=("concepts",)),
}
