"""Histories and a syllabus from files alone, as the methods take them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from services.core.errors import InputError
from services.core.learning import History, Link, Syllabus
from services.files.answer_log import read_answer_log
from services.files.choices import DateOrder
from services.files.kinds import read_kind
from services.files.pykt import read_sequences


@dataclass(frozen=True)
class Log:
    histories: dict[str, History]
    syllabus: Syllabus
    unmapped_answers: int
    columns: Mapping[str, str]  # of a table: the heading that served for each of ours
    skipped_rows: int = 0  # of a table: those that are no answers

    def summary(self) -> dict[str, Any]:
        """Say what was read, so that a wrong guess at a column shows."""
        counts = {
            "students": len(self.histories),
            "answers": sum(map(len, self.histories.values())),
            "concepts": len(self.syllabus.concepts),
        }
        counts |= {"skipped_rows": self.skipped_rows} if self.skipped_rows else {}
        return counts | ({"columns": dict(self.columns)} if self.columns else {})


def read_log(
    path: Path | str,
    questions: Path | str | None = None,
    links: Path | str | None = None,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
) -> Log:
    """Read an answer log. Concepts come from `questions`, or else the log, or else each question is one."""
    path, headings, problem_of, skipped_rows = Path(path), {}, {}, 0
    read: Mapping[str, History] | None = read_sequences(path)
    if read is None:
        table = read_answer_log(path, columns or {}, date_order)
        read, headings, problem_of = table.histories, table.columns, table.problem_of
        skipped_rows = sum(each.count for each in table.left_out)
    elif questions or columns:
        raise InputError(f"{path.name} holds sequences of concepts, so leave out --questions and --column.")
    answers = [answer for history in read.values() for answer in history]
    own_concepts = not questions and (not headings or "concept" in headings)
    if own_concepts:
        mapping = _by_question((a.question, c) for a in answers if a.question for c in a.concepts)
    else:
        itself = ((answer.question or "", answer.question) for answer in answers)
        mapping = _by_question(read_kind("questions", Path(questions)).question_map if questions else itself)
        # A step that the map does not name has the concepts of its problem.
        mapping = {
            step: mapping[problem] for step, problem in problem_of.items() if problem in mapping
        } | mapping
        read = {
            student: [answer._replace(concepts=mapping.get(answer.question or "", ())) for answer in history]
            for student, history in read.items()
        }
    histories: dict[str, History] = {
        student: mapped for student in sorted(read) if (mapped := [a for a in read[student] if a.concepts])
    }
    answered = {concept for history in histories.values() for a in history for concept in a.concepts}
    if not answered:
        wanted = f"to the questions of {Path(questions).name}" if questions else "with a concept"
        raise InputError(f"{path.name} has no answers {wanted}.")
    edges = _read_links(Path(links), answered) if links else ()
    concepts = answered.union(*(edge[:2] for edge in edges), *mapping.values())
    unmapped = len(answers) - sum(map(len, histories.values()))
    return Log(histories, Syllabus(tuple(sorted(concepts)), edges, mapping), unmapped, headings, skipped_rows)


def _by_question(pairs: Iterable[tuple[str, str | None]]) -> dict[str, tuple[str, ...]]:
    concepts_of = defaultdict(set)
    for question, concept in pairs:
        concepts_of[question].add(str(concept))
    return {question: tuple(sorted(concepts)) for question, concepts in sorted(concepts_of.items())}


def _read_links(path: Path, answered: set[str]) -> tuple[Link, ...]:
    kinds = read_kind("links", path).links
    edges = tuple(Link(*pair, kind) for pair, kind in kinds.items() if kind != "none")
    if all(answered.isdisjoint(edge[:2]) for edge in edges):
        raise InputError(f"{path.name} links none of the answers' concepts, such as {min(answered)!r}.")
    return edges
