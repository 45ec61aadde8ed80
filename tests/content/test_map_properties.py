"""Whatever is done to the maps of two runs, in any order, they stay sound and plans follow them."""

import random
from contextlib import suppress
from graphlib import TopologicalSorter

import pytest

from services.core.concept_map import is_quiz
from services.core.errors import InputError
from services.flows.content import linking
from services.flows.course_settings import get_course
from services.flows.teaching import concept_setup, question_setup, run_setup
from services.flows.teaching.concept_setup import Move, RowEdit
from services.flows.transaction import transaction
from services.store.content.syllabus import concepts_in_use
from services.store.database import snapshot
from services.store.students import replanning
from tests.support.concept_map import suggest
from tests.support.course import advice, answers
from tests.support.inbound import syllabus

RUNS, QUESTIONS = ("1", "2"), [str(number) for number in range(8)]
KEYS, NAMES = ["a", "b", "c", "Joins"], ["Joins", "joins", "Keys", "Views", "a"]


def names_in(run):
    with snapshot() as db:
        return {key: name or key for key, (name, _) in concepts_in_use(db, get_course("lms", run)).items()}


def link_runs(run, other):
    with transaction() as db:
        if run.curriculum_id != other.curriculum_id:
            replanning.record_changes(db, linking.link_runs(db, run, other))


def do_something(service, rng):
    run, other = rng.sample(RUNS, 2)
    course, name, some = get_course("lms", run), rng.choice(NAMES), rng.sample(QUESTIONS, 2)
    first, second = rng.sample(KEYS, 2)
    own, another = rng.choices(sorted(names_in(run)), k=2)
    options = "--source", "lms", "--course", run
    imports = [each["id"] for each in service.run("imports", "list", *options)["items"]]
    actions = [
        lambda: service.import_rows("concepts", [{"concept": first, "name": name}], course=run),
        lambda: service.import_rows("links", [{"from": first, "to": second}], course=run),
        lambda: service.import_rows(
            "questions", [{"question": q, "concept": first} for q in some], course=run
        ),
        lambda: imports and service.run("imports", "undo", rng.choice(imports), *options),
        lambda: suggest({name: some}, run),
        lambda: concept_setup.save_edits(course, [RowEdit(own, name, "", None, None)]),
        lambda: concept_setup.save_edits(course, [], move=Move(name, [(own, some[0])], [another], "")),
        lambda: concept_setup.save_link(course, own, another, "prerequisite"),
        lambda: concept_setup.merge_concepts(course, [own, another], name),
        lambda: concept_setup.delete_concepts(course, [own]),
        lambda: concept_setup.restore_concept(course, rng.choice(KEYS + NAMES)),
        lambda: question_setup.forget_choices(course, keys=some, search=""),
        lambda: link_runs(course, get_course("lms", other)),
        lambda: link_runs(course, get_course("lms", other)),
        lambda: run_setup.unlink_run(course, confirmed=True),
    ]
    with suppress(InputError):
        rng.choice(actions)()


def check_map(run):
    found, names = syllabus(course=run), names_in(run)
    assert len(set(names.values())) == len(names)
    mentioned = {*(key for own in found.questions.values() for key in own)}
    mentioned.update(key for link in found.links for key in link[:2] if not is_quiz(key))
    assert mentioned <= names.keys() and found.questions.keys() >= set(QUESTIONS)
    order = TopologicalSorter()
    for link in found.links:
        if link.kind == "prerequisite":
            order.add(link.target, link.source)
    order.prepare()


@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_edits_leaves_sound_maps_and_the_plans_of_a_replay(service, seed):
    rng, source = random.Random(seed), service.add_source()
    for run in RUNS:
        for student, asked in enumerate((QUESTIONS[:3], QUESTIONS[3:5], QUESTIONS[5:])):
            service.post(source, answers(student, [(int(each), False) for each in asked], course=run))
    service.settle()
    for _ in range(4):
        for _ in range(8):
            do_something(service, rng)
            for run in RUNS:
                check_map(run)
        service.settle()
    plans = [advice(service.items("plans", course=run)) for run in RUNS]
    service.run("replay")
    service.settle()
    assert [advice(service.items("plans", course=run)) for run in RUNS] == plans != [[], []]
