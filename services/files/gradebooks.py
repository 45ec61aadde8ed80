"""What Moodle's and Canvas's gradebooks share: marks that have no times, and that events may have told."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta
from statistics import median_low
from typing import NamedTuple
from zoneinfo import ZoneInfo

from services.core.language import _, format_list, ngettext
from services.core.uploads import ScoreRow, StoredScore
from services.files import cells
from services.files.choices import SKIP, ChoiceNeededError
from services.files.known_course import KnownCourse
from services.files.left_out import left_out
from services.files.table import Table

NO_MARK = ("ex", "excused", *cells.NO_VALUE)
ROUNDING = 0.0051  # gradebooks show two decimals
MAX_LISTED = 25
JUST_AFTER = timedelta(milliseconds=1)


class GradebookMark(NamedTuple):
    student: str
    assessment: str
    score: float
    max_score: float


def read_marks(table: Table, columns: Sequence[str]) -> dict[str, list[float | None]]:
    """Read these columns of marks. Letters and the words of a scale are counted and left out."""

    def parse(text: str) -> float | str | None:
        if text.lower() in NO_MARK:
            return None
        try:
            return cells.exported_number(text.rstrip("% "))
        except cells.CellError:
            if any(map(str.isalpha, text)):
                return text
            raise

    marks, words = {}, []
    for column in columns:
        values = table.optional(column, parse)
        words += [value for value in values if isinstance(value, str)]
        marks[column] = [None if isinstance(value, str) else value for value in values]
    table.left_out += left_out(_("The mark is a letter or a word, and not a number"), words, unit="cells")
    return marks


def ask_full_marks(
    table: Table, names: Sequence[str], given: Sequence[str], advice: str = ""
) -> list[float | None]:
    """Return what each of these is marked out of, as `--out-of` gives it. None is one to skip."""
    try:
        tops = [None if text == SKIP else cells.number(text, ".") for text in given]
        if not names or (len(tops) == len(names) and all(top is None or top > 0 for top in tops)):
            return tops[: len(names)]
    except cells.CellError:
        pass
    shown = [f"“{name[:60]}”" for name in names[:MAX_LISTED]]
    if more := len(names) - len(shown):
        shown.append(ngettext("%(count)s more", "%(count)s more", more))
    listed = format_list(shown)
    problem = _(
        "%(file)s does not give the full marks of %(names)s. Pass --out-of with a number for each, in order, "
        "or a dash to skip it.",
        file=table.path.name,
        names=listed,
    )
    question = _(
        "What are the full marks of %(names)s? Give a number for each, in order, with commas between, "
        "or a dash to skip it.",
        names=listed,
    )
    raise ChoiceNeededError(problem + advice, "out_of", question + advice)


def dated_scores(
    table: Table, marks: Iterable[GradebookMark], course: KnownCourse, downloaded: datetime | None
) -> list[ScoreRow]:
    """Give each mark a time, such that it corrects what is stored of that work and does not add to it."""
    stored = course.load_scores()
    latest = {(each.student, each.assessment): each for each in stored}
    downloaded = downloaded or datetime.now(UTC).replace(microsecond=0)
    usual = _usual_times(stored, course, downloaded)
    scores, same, newer = [], [], []
    for mark in marks:
        last = latest.get((mark.student, mark.assessment))
        if last is None:
            when = usual.get(mark.assessment) or _within_course(downloaded, course)
        elif not last.from_lms:
            when = last.time
            if last.score is not None and _is_same(mark, last):  # 75% is no change to 15 of 20
                mark = mark._replace(score=last.score, max_score=last.max_score)
        elif _is_same(mark, last):
            same.append(mark.assessment)
            continue
        elif last.time > downloaded:
            newer.append(mark.assessment)
            continue
        else:
            when = last.time + JUST_AFTER
        scores.append(ScoreRow(mark.student, when, *mark[1:]))
    names = {key: each.name or key for key, each in course.assessments.items()}
    for reason, keys in (
        (_("The LMS has already sent this mark"), same),
        (_("The LMS has sent another mark since the download"), newer),
    ):
        table.left_out += left_out(reason, (names.get(key, key) for key in keys), unit="cells")
    return scores


def _is_same(mark: GradebookMark, stored: StoredScore) -> bool:
    if stored.score is None or stored.max_score <= 0:
        return False
    return abs(stored.score / stored.max_score * mark.max_score - mark.score) < ROUNDING


def _usual_times(
    stored: Sequence[StoredScore], course: KnownCourse, downloaded: datetime
) -> dict[str, datetime]:
    """Say when each assessment was probably handed in: when classmates did so, or else when it was due."""
    times = defaultdict(list)
    for each in stored:
        times[each.assessment].append(each.time)
    due = {key: each.due_at for key, each in course.assessments.items() if each.due_at}
    usual = due | {key: median_low(moments) for key, moments in times.items()}
    return {key: moment.astimezone(UTC) for key, moment in usual.items() if moment <= downloaded}


def _within_course(moment: datetime, course: KnownCourse) -> datetime:
    if not course.ends_on:
        return moment
    return min(moment, datetime.combine(course.ends_on, time(12), ZoneInfo(course.timezone)).astimezone(UTC))
