"""What a teacher does on the screen of concepts: rename, accept, move, merge, delete and link."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from services.core.concept_map import fold_name, is_quiz
from services.core.errors import FieldError, InputError
from services.core.language import _
from services.core.records import Course
from services.core.uploads import LinkKind
from services.flows.content.hand_edits import MapEditor, editing_map
from services.flows.content.linked_runs import list_linked_runs, run_title
from services.flows.teaching.concept_page import find_by_concept
from services.flows.teaching.question_setup import load_original_questions
from services.flows.transaction import transaction
from services.store.content import map_notices, syllabus
from services.store.database import snapshot
from services.store.students import plans


class RowEdit(NamedTuple):
    """One concept's fields as they were sent, and as the page had shown them. None if that is not known."""

    key: str
    name: str
    url: str
    shown_name: str | None
    shown_url: str | None


@dataclass(frozen=True)
class Move:
    to: str  # a concept's name, existing or new
    questions: Collection[tuple[str, str]]  # each a concept, and a question to take out of it
    all_found_in: Collection[str]  # concepts
    search: str


@dataclass
class SavedEdits:
    renamed: list[tuple[str, str]] = field(default_factory=list)  # the old name and the new
    new_material: int = 0  # concepts
    accepted_concepts: int = 0
    accepted_questions: int = 0
    moved_questions: int = 0


@dataclass(frozen=True)
class ChosenConcepts:
    """Concepts that are about to be merged or deleted, and whom that touches."""

    names: Mapping[str, str]  # the one with most questions first
    questions: int
    are_in_assigned_plans: bool
    other_names: Sequence[str]  # of all the course's concepts
    linked_runs: Sequence[str]


def save_edits(
    course: Course, rows: Sequence[RowEdit], *, accept: Collection[str] | None = (), move: Move | None = None
) -> SavedEdits:
    """Store the fields that the teacher changed, accept some concepts (None is all), and move questions."""
    saved = SavedEdits()
    with editing_map(course) as editor:
        renamed, readdressed = _find_edits(editor, rows)
        if accept is None or accept:
            keys = {editor.successors.get(key, key) for key in accept or editor.concepts}
            saved.accepted_concepts, saved.accepted_questions = editor.accept(editor.concepts.keys() & keys)
        for row in renamed:
            saved.renamed.append((editor.names[row.key], row.name))
            editor.rename(row.key, row.name)
        for row in readdressed:
            editor.set_material(row.key, row.url or None)
        saved.new_material = len(readdressed)
        if move:
            saved.moved_questions = _move_questions(editor, move)
    return saved


def load_chosen(course: Course, keys: Collection[str]) -> ChosenConcepts:
    with snapshot() as db:
        names = syllabus.concept_names(db, course)
        questions = [
            question for question in load_original_questions(db, course) if set(question.counts_for) & {*keys}
        ]
        sizes = Counter(key for question in questions for key in question.counts_for)
        in_use = syllabus.concepts_in_use(db, course)
        chosen = sorted(set(keys) & {*in_use, *sizes}, key=lambda key: (is_quiz(key), -sizes[key], key))
        return ChosenConcepts(
            names={key: names[key] for key in chosen},
            questions=len(questions),
            are_in_assigned_plans=not plans.concepts_in_assigned_plans(db, [course.id]).isdisjoint(chosen),
            other_names=sorted((names[key] for key in in_use if not is_quiz(key)), key=str.casefold),
            linked_runs=[run_title(run) for run in list_linked_runs(db, course)],
        )


def merge_concepts(course: Course, keys: Sequence[str], name: str) -> list[str]:
    """Make these concepts one with the concept that has this name, or else under it. Name those that went."""
    with editing_map(course) as editor:
        real = _require_concepts(editor, [key for key in keys if not is_quiz(key)])
        into = editor.find(name)
        if into is None and len(set(keys)) == 1:
            raise FieldError({"name": _("Choose the concept to merge it into.")})
        if into is None and real:
            editor.rename(into := real[0], name)
        into = into or editor.find_or_add(name)
        merged = [editor.names.get(key, key) for key in dict.fromkeys(keys) if key != into]
        if not merged:
            raise FieldError({"name": _("Choose another concept to merge it into.")})
        editor.accept([into])
        for key in set(real) - {into}:
            editor.merge(key, into)
        # A quiz goes on standing in for the questions that it gets later.
        for question in load_original_questions(editor.db, course):
            if not question.concepts and set(question.counts_for) & set(keys):
                editor.set_concepts(question.key, [into])
    return merged


def delete_concepts(course: Course, keys: Sequence[str]) -> list[str]:
    """Delete concepts, and name them."""
    if any(map(is_quiz, keys)):
        raise InputError(
            _("A quiz that stands in for a concept cannot be deleted. Move its questions instead.")
        )
    with editing_map(course) as editor:
        for key in (keys := _require_concepts(editor, keys)):
            editor.delete(key)
    return [editor.names[key] for key in keys]


def restore_concept(course: Course, key: str) -> str | None:
    """Take back a merge or a deletion, and name the concept. None if it was neither merged nor deleted."""
    with editing_map(course) as editor:
        name = syllabus.concept_names(editor.db, course).get(key, key)
        if key not in editor.successors:
            return None
        if editor.find(name):
            raise InputError(_("Another concept is now called “%(name)s”. Rename that one first.", name=name))
        return name if editor.restore(key) else None


def save_link(course: Course, source: str, target: str, kind: LinkKind) -> tuple[str, str] | None:
    """Link two concepts or take their link away, and name them. None if it was so already."""
    if source == target:
        raise FieldError({"to": _("Choose two different concepts.")})
    try:
        with editing_map(course) as editor:
            _require_concepts(editor, [source, target])
            forward, back = (editor.links.get(pair, "none") for pair in ((source, target), (target, source)))
            if kind == "prerequisite" and (forward, back) == (kind, "none"):
                return None
            if kind != "prerequisite" and {forward, back} | {"none"} == {kind, "none"}:
                return None
            editor.link(source, target, kind)
    except InputError as error:
        raise FieldError({"to": str(error)}) from None
    return editor.names[source], editor.names[target]


def dismiss_notices(course: Course, up_to: int) -> None:
    with transaction() as db:
        map_notices.delete_notices(db, course.id, up_to=up_to)


def _find_edits(editor: MapEditor, rows: Sequence[RowEdit]) -> tuple[list[RowEdit], list[RowEdit]]:
    """Find the rows with a new name and those with a new address, or refuse all at each field at fault.

    A field that is as the page showed it is left alone, since a colleague may have changed it since.
    """
    changed: dict[str, dict[int, RowEdit]] = {"name": {}, "url": {}}
    faults = {}
    for place, row in enumerate(rows):
        concept = editor.concepts.get(row.key)
        for column, typed, shown, stored in (
            ("name", row.name, row.shown_name, editor.names.get(row.key)),
            ("url", row.url, row.shown_url, (concept and concept.url) or ""),
        ):
            if typed in (shown, stored):
                continue
            if row.key not in editor.names:
                faults[f"{column}.{place}"] = _("This concept has been merged or deleted meanwhile.")
            elif shown not in (None, stored):
                faults[f"{column}.{place}"] = _(
                    "This was changed to “%(value)s” while you were editing. Save again to replace that.",
                    value=stored,
                )
            changed[column][place] = row
    names = editor.names | {row.key: row.name for row in changed["name"].values()}
    for place, row in changed["name"].items():
        if fault := _fault_in_name(row, names):
            faults.setdefault(f"name.{place}", fault)
    if faults:
        raise FieldError(faults)
    return list(changed["name"].values()), list(changed["url"].values())


def _fault_in_name(row: RowEdit, names: Mapping[str, str]) -> str | None:
    if not row.name:
        return _("A concept needs a name.")
    # A quiz that stands in gives way to a concept of its name.
    others = (
        name for key, name in names.items() if key != row.key and (is_quiz(row.key) or not is_quiz(key))
    )
    if fold_name(row.name) in map(fold_name, others):
        return _(
            "Another concept is called “%(name)s”. Choose another name, or tick both and merge them.",
            name=row.name,
        )
    return None


def _move_questions(editor: MapEditor, move: Move) -> int:
    """Put questions in a concept, in place of the one that each was ticked under. Count those that move."""
    questions = load_original_questions(editor.db, editor.course)
    found = find_by_concept(questions, syllabus.concept_names(editor.db, editor.course), move.search)
    leaving = defaultdict(set)
    for key, question in [
        *move.questions,
        *((k, q.key) for k in move.all_found_in for q in found.get(k, ())),
    ]:
        leaving[question].add(editor.successors.get(key, key))
    chosen = [question for question in questions if question.key in leaving]
    if not chosen or not move.to:
        fault = _("Name the concept to move them to.") if chosen else _("Tick the questions to move.")
        raise FieldError({"move_to": fault})
    into = editor.find_or_add(move.to)
    wanted = {question.key: set(question.concepts) - leaving[question.key] | {into} for question in chosen}
    moving = [question.key for question in chosen if wanted[question.key] != set(question.concepts)]
    for key in moving:
        editor.set_concepts(key, wanted[key])
    return len(moving)


def _require_concepts(editor: MapEditor, keys: Sequence[str]) -> list[str]:
    if not editor.names.keys() >= set(keys):
        raise InputError(_("One of these concepts has been merged or deleted meanwhile."))
    return list(dict.fromkeys(keys))
