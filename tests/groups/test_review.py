from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.core.group_kinds import GroupKind
from services.core.weekly import Coursework, Group, WeeklyPlan
from services.groups.concepts import WeakConcepts
from services.groups.conduct import conduct, kept
from services.groups.identity import number_groups
from services.groups.review import ModelReview
from services.risk.preset import load_preset
from tests.cohorts.cohorts import RATES, earlier, simulate, trained, uniform

NONE = WeakConcepts()
CLASS = simulate(120, seed=6)


def review(cohort, day=42, weak=NONE, **options):
    return ModelReview(
        cohort.before(day).run(), day, trained(), [earlier().run()], weak=weak, **options
    ).findings()


def preset_review(cohort, day=42):
    return ModelReview(cohort.before(day).run(), day, load_preset(), [], weak=NONE).findings()


def plans_of(findings):
    steps = [group.first_step for group in findings.groups]
    return list(filter(None, [*(own.plan for own in (*findings.groups, *findings.risks)), *steps]))


def assert_everyone_at_risk_has_advice(findings):
    own = {student.student for student in findings.risks if student.plan}
    grouped = [member for group in findings.groups for member in group.members]
    assert len(set(grouped)) == len(grouped)
    assert own | set(grouped) == {student.student for student in findings.risks if student.at_risk}
    assert len({group.name for group in findings.groups}) == len(findings.groups)
    for group in findings.groups:
        assert len(group.members) >= 3
        assert group.similar is None or group.similar >= 10
        assert all(step.after >= step.before for step in group.chart if step.lever in group.plan.minimums)
        if group.validity is not None:
            assert group.validity == pytest.approx(1 - len(own & set(group.members)) / len(group.members))
    assert all(len(plan.minimums) <= 3 and "navigation" not in plan.minimums for plan in plans_of(findings))
    assert all(plan.asks() or plan.come_back or not plan.within_reach for plan in plans_of(findings))
    assert all(count >= 1 for plan in plans_of(findings) for count in plan.minimums.values())


@settings(max_examples=20)
@given(st.sampled_from([1, 2, 5, 15, 60]), st.integers(0, 100), st.integers(1, 83))
def test_any_class_on_any_day(size, seed, day):
    cohort = simulate(size, seed=seed)
    if cohort.run().enrolled_on(day).any():
        assert_everyone_at_risk_has_advice(preset_review(cohort, day))
        assert_everyone_at_risk_has_advice(review(cohort, day))


def test_groups_have_names_plans_and_evidence():
    findings = review(CLASS.without_activity(range(12), 14))
    assert_everyone_at_risk_has_advice(findings)
    stopped = next(group for group in findings.groups if group.name == "Stopped logging in")
    assert len(set(stopped.members) & set(range(12))) >= 8
    assert stopped.plan.sentence.startswith("Get in touch first")
    assert not any("Get in touch" in task for task in stopped.plan.tasks)
    largest = next(group for group in findings.groups if group is not stopped)
    assert largest.validity > 0.5
    assert any(task.startswith(f"For the next {largest.plan.weeks} weeks,") for task in largest.plan.tasks)
    assert [step.lever for step in largest.chart][:2] == [None, "next assessment"]
    assert {step.lever for step in largest.chart} >= set(largest.plan.minimums)
    assert largest.chart[-1].risk < largest.chart[0].risk
    assert largest.first_step_managed > 0.5
    assert stopped.first_step.come_back


def test_members_keep_their_plan_about_as_often_as_similar_students_did():
    later = simulate(400, seed=11)
    groups = review(later).groups
    foretold = [(g.managed, g.plan, g.members) for g in groups if g.managed is not None]
    foretold += [
        (g.first_step_managed, g.first_step, g.members) for g in groups if g.first_step_managed is not None
    ]
    really = [
        kept(plan, conduct(later.run(), 42, plan.weeks, next_only=plan.is_for_next_work))[
            list(members)
        ].mean()
        for _, plan, members in foretold
    ]
    assert max(really) > 0.1
    assert [share for share, _, _ in foretold] == pytest.approx(really, abs=0.15)


def test_active_low_scorers_are_asked_for_a_mark_and_no_clicks():
    busiest = CLASS.activity.groupby("student")["count"].sum().nlargest(70).index[-40:]
    low = CLASS.scores.assign(mark=CLASS.scores["mark"].mask(CLASS.scores["student"].isin(busiest), 0.33))
    groups = preset_review(replace(CLASS, scores=low)).groups
    (plan,) = [group.plan for group in groups if group.name == "Active but scoring low"]
    assert (plan.minimums, plan.hand_in) == ({}, True)
    assert 0.4 <= plan.mark <= 0.7
    assert f"Aim for a mark of at least {plan.mark:.0%}." in plan.tasks


def test_a_course_without_assessments_is_asked_for_none():
    plans = plans_of(review(replace(CLASS, scores=CLASS.scores[:0])))
    assert any(plan.minimums for plan in plans)
    assert not any(plan.hand_in or plan.mark or plan.catch_up for plan in plans)


def test_a_plan_is_kept_by_doing_all_of_it_in_its_weeks():
    cohort = uniform(5, mark=0.5)
    second = cohort.scores.assign(assessment=1, due=40.0, day=[39, 39, 56, 39, 39], mark=[0.7, 0.5, 1, 1, 1])
    cohort = replace(cohort, scores=pd.concat([cohort.scores[:4], second])).without_activity([3], 30)
    done = conduct(cohort.run(), 28, 4)
    plan = WeeklyPlan(minimums={"forum": 5}, catch_up=True, hand_in=True, mark=0.6)
    assert kept(plan, done).tolist() == [True, False, False, False, False]
    assert kept(WeeklyPlan(hand_in=True), done).tolist() == [True, True, False, True, True]
    assert kept(WeeklyPlan(hand_in=True), conduct(cohort.run(), 56, 4)) is None  # nothing fell due


def test_low_scorers_are_told_their_shared_weak_concepts():
    low = CLASS.scores.assign(mark=CLASS.scores["mark"].where(CLASS.scores["student"] >= 60, 0.3))
    weak = WeakConcepts({student: ["avg", f"own {student}"] for student in range(60)}, {"avg": "Averages"})
    findings = review(replace(CLASS, scores=low), weak=weak)
    scoring_low = [group for group in findings.groups if group.name.endswith("scoring low")]
    assert scoring_low
    assert all(
        g.plan.concepts == ("avg",) and g.plan.sentence.endswith("Go over Averages.") for g in scoring_low
    )


def test_locked_levers_are_never_asked_for():
    asked = {
        lever
        for plan in plans_of(review(CLASS, locked=["page", "Quiz", "next mark"]))
        for lever in plan.asks()
    }
    assert asked - {Coursework.MISSED} == {"forum", Coursework.NEXT}


@pytest.mark.parametrize("method", ["search", "paper"])
def test_with_every_lever_locked_it_says_that_nothing_helps(method):
    findings = review(CLASS, locked=[*RATES, *(work.value for work in Coursework)], method=method)
    assert_everyone_at_risk_has_advice(findings)
    assert not any(plan.asks() for plan in plans_of(findings))
    assert any(not group.plan.within_reach and group.validity == 0 for group in findings.groups)
    assert all("Consider referring them" in group.plan.sentence for group in findings.groups)


def test_the_paper_method_plans_for_the_same_groups():
    small = simulate(30, seed=6)
    findings = review(small, method="paper")
    assert_everyone_at_risk_has_advice(findings)
    assert [group.members for group in findings.groups] == [group.members for group in review(small).groups]
    assert any(
        group.plan.minimums and group.chart[-1].risk < group.chart[0].risk - 0.1 for group in findings.groups
    )


def test_where_the_paper_method_finds_nothing_to_ask_for_it_says_so(monkeypatch):
    monkeypatch.setattr("services.groups.pacing.paper_plan", lambda problem: np.zeros(len(problem.levers)))
    findings = review(replace(CLASS, scores=CLASS.scores[:0]), method="paper")
    assert_everyone_at_risk_has_advice(findings)
    assert findings.groups
    assert all(group.plan.sentence.startswith("No plan within reach") for group in findings.groups)


def test_nobody_at_risk():
    cohort = uniform(15, mark=0.9)
    for findings in (review(cohort), preset_review(cohort)):
        assert len(findings.risks) == 15
        assert not findings.groups
        assert not any(student.at_risk or student.plan for student in findings.risks)


def test_everybody_at_risk_gets_paces_from_those_who_passed_before():
    wary = replace(trained(), quality={at: replace(q, threshold=0.0) for at, q in trained().quality.items()})
    wary.quality.update({at: replace(q, threshold=0.5) for at, q in wary.quality.items() if at > 0.7})
    findings = ModelReview(CLASS.before(42).run(), 42, wary, [earlier().run()], weak=NONE).findings()
    assert all(student.at_risk for student in findings.risks)
    assert_everyone_at_risk_has_advice(findings)
    assert any(group.plan.minimums for group in findings.groups)


def test_a_holiday_flags_nobody_new():
    quiet = CLASS.without_activity(range(120), 42)
    before, during = ({s.student for s in review(quiet, day).risks if s.at_risk} for day in (42, 56))
    assert len(during - before) <= 0.1 * len(before)


def test_a_class_with_no_data_at_all():
    empty = replace(CLASS, activity=CLASS.activity[:0], scores=CLASS.scores[:0])
    assert_everyone_at_risk_has_advice(review(empty))
    assert not preset_review(empty).groups


def test_earlier_runs_are_no_evidence_for_a_type_that_they_barely_used():
    busier = simulate(120, seed=6, rates={kind: 20 * rate for kind, rate in RATES.items()})
    paced = [group for group in review(busier, day=28).groups if group.plan.minimums]
    assert paced
    assert all(group.managed is None for group in paced)


def test_a_group_keeps_its_number_by_members_or_by_kind():
    def group(kind, members):
        return Group(kind, (), tuple(members), WeeklyPlan())

    before = {
        1: group(GroupKind.SLOWING_DOWN, range(10)),
        2: group(GroupKind.DOING_LITTLE, range(10, 20)),
        4: group(GroupKind.NEVER_STARTED, [50]),
    }
    now = [
        group(GroupKind.MISSING_WORK, range(30, 40)),
        group(GroupKind.DOING_LITTLE, range(20, 25)),
        group(GroupKind.STOPPED, range(8)),
    ]
    assert number_groups(now, before, first_free=7) == [7, 2, 1]
    assert number_groups([], before, 7) == []
    assert number_groups(now, {}, 1) == list(np.arange(1, 4))
