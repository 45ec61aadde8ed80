"""Weekly reviews are stored as facts, and the first release's sentences become the same facts."""

from dataclasses import asdict, replace
from importlib import import_module
from typing import get_args

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from services.core.activities import common_type
from services.core.facts import facts_of
from services.core.group_kinds import GroupKind
from services.core.language import in_language
from services.core.reasons import Reason, ReasonKind, WarningSign
from services.core.results import has_failed
from services.core.weekly import ANSWERING, Coursework, Group, WeeklyPlan
from services.core.wording import lever_name
from services.groups import advice

migration = import_module("migrations.versions.0003_weekly_facts")

NAMED_TYPES = "assign book externalquiz forum forumng glossary oucollaborate oucontent ouelluminate ouwiki"
NAMED_TYPES += " page questions quiz resource url video"
awkward_text = st.text('ab ,.%{}"\n日', min_size=1) | st.sampled_from(["Sums and means", "100%(x)s", "news"])
activities = st.sampled_from(NAMED_TYPES.split()) | awkward_text
signs = st.sampled_from(get_args(WarningSign))
shares = st.integers(0, 100).map(lambda percent: percent / 100)
tenths = st.integers(0, 20_000).map(lambda count: count / 10)
counts = st.integers(1, 20_000) | st.integers(1, 3)
amounts = st.integers(0, 99).map(lambda count: count / 10) | counts

NUMBERS = {
    ReasonKind.ABSENT: {"value": amounts},
    ReasonKind.MISSING_WORK: {"value": counts, "out_of": counts},
    ReasonKind.HANDS_IN_LATE: {"value": amounts},
    ReasonKind.HANDS_IN_EARLY: {"value": amounts},
    ReasonKind.AVERAGE_MARK: {"value": shares, "usual": shares},
    ReasonKind.LATEST_MARK: {"value": shares, "usual": shares},
    ReasonKind.ACCURACY: {"value": shares, "usual": shares},
    ReasonKind.ACTIVE_DAYS: {"value": amounts, "usual": counts},
    ReasonKind.WEEKLY_DAYS: {"value": amounts, "usual": tenths},
    ReasonKind.WEEKLY_ACTIONS: {"value": amounts, "usual": counts},
    ReasonKind.WEEKLY_ACTIVITY: {"value": amounts, "usual": tenths, "activity": activities.map(common_type)},
}


@st.composite
def reasons(draw):
    never_released = ReasonKind.AS_WRITTEN, ReasonKind.CAME_BACK
    kind = draw(st.sampled_from([kind for kind in ReasonKind if kind not in never_released]))
    reason = Reason(kind, **draw(st.fixed_dictionaries(NUMBERS.get(kind, {}))))
    if kind is ReasonKind.NOTHING_STANDS_OUT:
        return reason
    return replace(reason, counterpoint=draw(st.sampled_from([None, "in_favour", "against"])))


@st.composite
def plans(draw):
    asks = draw(st.dictionaries(activities, counts, max_size=3))
    asks |= dict.fromkeys(draw(st.sets(st.sampled_from([Coursework.NEXT, Coursework.MISSED]))), 1)
    if Coursework.NEXT in asks and draw(st.booleans()):
        asks[Coursework.MARK] = draw(st.integers(4, 9)) / 10
    sign = draw(st.none() | signs)
    missing = (remedy := draw(signs)) == "missing"
    choices = [
        advice.out_of_reach(sign),
        WeeklyPlan(remedy=remedy, catch_up=missing, hand_in=missing),
        WeeklyPlan(),
    ]
    if asks:
        choices += 3 * [advice.plan_asking(asks, draw(st.integers(1, 4)), draw(st.floats(0, 7)), sign)]
    names = draw(st.dictionaries(st.sampled_from("abcd"), awkward_text, max_size=3))
    return replace(draw(st.sampled_from(choices)), concepts=tuple(names), concept_names=names)


@st.composite
def groups(draw):
    plan, profile = draw(plans()), tuple(draw(st.lists(reasons(), max_size=3)))
    impossible = [GroupKind.AS_WRITTEN] + ([] if plan.concepts else [GroupKind.STUCK_ON_CONCEPT])
    kind = draw(st.sampled_from([kind for kind in GroupKind if kind not in impossible]))
    concept = plan.concepts[0] if kind is GroupKind.STUCK_ON_CONCEPT else None
    return Group(kind, profile, (), plan, concept=concept)


def as_json(value):
    return orjson.loads(orjson.dumps(value))


def migrated(record_type, facts):
    return TypeAdapter(record_type).validate_python(facts)


@settings(max_examples=400)
@given(reasons())
def test_a_reason_in_words_migrates_to_its_facts(reason):
    assert migrated(Reason, migration.reason_facts(reason.worded())) == reason


@settings(max_examples=400)
@given(groups())
def test_a_group_in_words_migrates_to_its_facts_and_reads_the_same(group):
    stored = as_json({"name": group.name, "profile": group.profile, "plan": asdict(group.plan.worded())})
    facts = migration.group_facts(stored)
    assert facts["plan"] == as_json(facts_of(group.plan))  # so the digest's fingerprint is the same too
    found = migrated(Group, facts | {"members": []})
    found = replace(found, plan=found.plan.with_names(group.plan.concept_names))
    assert found == group
    assert (found.name, found.profile, found.plan.worded()) == (
        group.name,
        group.profile,
        group.plan.worded(),
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "No activity since the course began",
        "No activity for 1 day",
        "Missing 2 of 3 assessments",
        "Hands work in 2.5 days after most",
        "Latest mark 7% (class: 100%)",
        "Active on 0 days a week lately (class: 2.3)",
        "Active on 12 days so far (class: 30)",
        "1,200 actions a week lately (class: 1,500)",
        "1 forum visit a week lately (class: 1234.5)",
        "0.5 dataplus actions a week lately (class: 2)",
        "In their favour: active in the last two days",
        "Against that: 40% of answers right (class: 72%)",
        "No one thing stands out",
    ],
)
def test_the_releases_reasons_read_as_they_did(sentence):
    reason = migrated(Reason, migration.reason_facts(sentence))
    assert reason.kind is not ReasonKind.AS_WRITTEN
    assert reason.worded() == sentence


def test_a_plan_reads_as_it_did_in_the_release():
    asks = {Coursework.NEXT: 1, Coursework.MARK: 0.6, Coursework.MISSED: 1, ANSWERING: 2, "lab": 1500}
    assert advice.plan_asking(asks, 1, 3.2, "recency").sentence == (
        "Get in touch first, since they have stopped coming. Then ask this: Hand in the next assessment on "
        "time, aiming for at least 60%. Hand in any missed work. For the next week, answer a question at "
        "least twice a week and use the course's lab activities at least 1,500 times a week, spread over "
        "3 days."
    )
    assert [lever_name(kind) for kind in (ANSWERING, "forumng", "lab", "next mark")] == [
        "answers",
        "forum visits",
        "lab actions",
        "the mark asked for",
    ]


def test_sentences_that_are_not_recognised_are_kept_as_written():
    plan = {"sentence": "Do 50% more.", "tasks": ["Read."], "minimums": {"page": 3}}
    stored = {"name": "Night owls", "profile": ["Against that: 3 naps a day"], "plan": plan, "members": []}
    group = migrated(Group, migration.group_facts(stored))
    assert (group.name, group.profile) == ("Night owls", ("Against that: 3 naps a day",))
    assert (group.plan.sentence, group.plan.tasks, group.plan.asks()) == (
        "Do 50% more.",
        ("Read.",),
        {"page": 3},
    )


def test_facts_are_worded_in_the_present_language():
    reason = Reason(ReasonKind.WEEKLY_ACTIONS, 2.5, 1200)
    with in_language("de"):
        assert reason.worded() == "Zuletzt 2,5 Aktionen pro Woche (Kurs: 1.200)"
    assert reason.worded() == "2.5 actions a week lately (class: 1,200)"


def test_no_result_is_a_fail_only_after_leaving_or_where_passes_alone_are_reported():
    assert has_failed(None, left=False, reported={"pass", "withdrawn", None})
    assert has_failed(None, left=True, reported={"pass", "fail"})
    assert has_failed(None, left=False, reported={"pass", "fail"}) is None
    assert has_failed(None, left=False, reported={None}) is None
    assert has_failed("pass", left=True, reported={"pass"}) is False
