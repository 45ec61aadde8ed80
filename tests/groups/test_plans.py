"""Group plans are counterfactuals, and fit each member and the calendar."""

from dataclasses import replace
from datetime import date
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from services.core.group_kinds import GroupKind
from services.core.runs import CalendarEntry
from services.core.weekly import Coursework, NamedWork, WeeklyPlan
from services.groups.concepts import WeakConcepts
from services.groups.conduct import conduct
from services.groups.coursework import WorkSchedule
from services.groups.review import ModelReview
from services.risk.preset import load_preset
from services.risk.projection import Projection, present_habits
from services.risk.standing import standing_on
from tests.cohorts.cohorts import earlier, simulate, trained

DAY = 42
CLASS = simulate(150, seed=6)
CALENDAR = {
    number: CalendarEntry(
        NamedWork(str(number), f"Essay {number + 1}", date(2024, 1, 1) + pd.Timedelta(days=due)), due
    )
    for number, due in enumerate(range(17, 84, 21))
}
RUN = replace(CLASS.before(DAY).run(), calendar=CALENDAR)
STANDING = standing_on(RUN, DAY)
ROW_OF = {student: row for row, student in enumerate(STANDING.students)}


@cache
def findings():
    return ModelReview(RUN, DAY, trained(), [earlier().run()], weak=WeakConcepts()).findings()


def test_those_whom_a_plan_is_said_to_reach_are_out_of_risk_by_its_asks_alone():
    given = [own for own in findings().risks if own.personal and own.personal.plan.within_reach]
    assert len(given) > 20
    for own in given:
        plan = own.personal.plan
        due = sum(DAY <= entry.due < DAY + 7 * plan.weeks for entry in CALENDAR.values())
        projection = Projection(trained(), STANDING, RUN.length, assessed=due, weeks=plan.weeks)
        doing = projection.present.iloc[[ROW_OF[own.student]]].copy()
        for lever, level in plan.asks().items():
            doing[lever] = np.maximum(doing[lever], level)
        assert projection.predict_proba(doing)[0, 1] < projection.threshold
    largest = findings().groups[0]
    assert largest.validity > largest.validity_if_unchanged + 0.25


def test_nobody_is_asked_for_less_than_they_do():
    habits = present_habits(STANDING)
    # With activity alone, a first step is the group's usual pace, which some members are past.
    unmarked = replace(RUN, scores=RUN.scores[:0], calendar={})
    preset = ModelReview(unmarked, DAY, load_preset(), [], weak=WeakConcepts()).findings()
    risks = [own for own in (*findings().risks, *preset.risks) if own.personal]
    for own in risks:
        row = ROW_OF[own.student]
        for plan in filter(None, (own.personal.plan, own.personal.first_step)):
            worded = plan.worded()
            assert all(count >= habits[kind][row] for kind, count in worded.minimums.items())
            if plan.mark and STANDING.mark[row] > plan.mark:
                assert worded.mark == STANDING.mark[row]
                assert "%" not in plan.sentence
    assert any(own.personal.first_step.own_counts for own in risks if own.personal.first_step)


def test_a_student_whose_marks_are_higher_is_given_no_figure():
    plan = WeeklyPlan(hand_in=True, mark=0.6, own_mark=0.95)
    assert plan.tasks == (
        "Hand in the next assessment on time.",
        "Keep your marks at least as high as they have been.",
    )
    assert (plan.worded().mark, plan.asks()[Coursework.MARK]) == (0.95, 0.6)


def test_a_mark_that_no_similar_student_reached_is_said_first_and_only_to_the_teacher():
    def plans_after(precedent):
        found = ModelReview(low_marks(RUN), DAY, load_preset(), [precedent], weak=WeakConcepts()).findings()
        return [group.plan for group in found.groups if group.plan.mark and group.similar]

    def low_marks(run, later_mark=0.2):
        marks = run.scores["mark"].mask(run.scores["student"] % 5 == 0, 0.2)
        marks = marks.mask((run.scores["student"] % 5 == 0) & (run.scores["day"] >= DAY), later_mark)
        return replace(run, scores=run.scores.assign(mark=marks))

    unmatched = [plan for plan in plans_after(low_marks(earlier().run())) if plan.marks_unmatched]
    matched = plans_after(low_marks(earlier().run(), later_mark=1))
    assert unmatched and matched and not any(plan.marks_unmatched for plan in matched)
    for plan in unmatched:
        assert plan.sentence.startswith(
            "No similar student before has scored as high as this plan asks. Talk"
        )
        assert plan.sentence.endswith("Consider referring them to student support.")
        assert plan.tasks == replace(plan, marks_unmatched=False).tasks


def test_a_plan_names_the_next_assessment_and_a_students_own_missed_work():
    plans = [group.plan for group in findings().groups if group.plan.hand_in]
    assert plans
    assert all("Essay 3 by 29 Feb 2024" in plan.sentence for plan in plans)
    assert findings().groups[0].first_step.tasks == ("Hand in Essay 3 by 29 Feb 2024.",)
    behind = int(np.flatnonzero(STANDING.missing == 2)[0])
    assert [work.name for work in WorkSchedule(RUN, DAY, STANDING, []).missed(behind)] == [
        "Essay 1",
        "Essay 2",
    ]


def test_work_that_has_closed_or_is_handed_in_already_is_not_asked_for():
    early = pd.DataFrame([{"student": 0, "assessment": 2, "day": 40, "mark": 0.5, "due": 59.0}])
    run = replace(
        RUN, scores=pd.concat([RUN.scores, early]), calendar=CALENDAR | {1: replace(CALENDAR[1], closes=40)}
    )
    work = WorkSchedule(run, DAY, STANDING, [])
    assert (work.next_due(6).name, work.next_due(6, ROW_OF[0]).name) == ("Essay 3", "Essay 4")
    behind = int(np.flatnonzero(STANDING.missing == 2)[0])
    assert [each.name for each in work.missed(behind)] == ["Essay 1"]
    assert conduct(run, DAY, 4)[Coursework.MISSED].sum() > conduct(RUN, DAY, 4)[Coursework.MISSED].sum()


def test_a_groups_name_is_true_of_every_member():
    for group in findings().groups:
        members = STANDING.take(np.array([ROW_OF[member] for member in group.members]))
        assert ((members.idle_days >= 14) == (group.kind is GroupKind.STOPPED)).all()
        if "missing work" in group.name:
            assert (members.missing > 0).all()
        if "scoring low" in group.name:
            assert (members.mark < np.nanmedian(STANDING.mark)).all()
        if group.name.startswith(("Quiet", "Doing little")):
            assert (members.pace.sum(axis=1) < np.median(STANDING.pace.sum(axis=1))).all()


def test_a_course_with_answers_alone_gets_plans_from_the_preset_and_no_risk():
    random = np.random.default_rng(0)
    # Everyone works as much, so only their answers tell them apart.
    answers = pd.DataFrame(product(range(150), range(0, 14, 2)), columns=["student", "day"]).assign(count=5)
    ability = np.where(answers["student"] % 6 == 0, 0.5, random.uniform(0.6, 0.95, 150)[answers["student"]])
    answers = answers.assign(right=random.binomial(answers["count"], ability))
    run = replace(RUN, activity=RUN.activity[:0], scores=RUN.scores[:0], answers=answers, calendar={})
    groups = ModelReview(run, 14, load_preset(), [], weak=WeakConcepts()).findings().groups
    assert not any(group.chart or group.chart_threshold or group.plan.hand_in for group in groups)
    low = [group for group in groups if group.name.endswith("scoring low")]
    assert any("of your answers right" in group.plan.sentence for group in low)
    for group in low:
        assert group.validity > group.validity_if_unchanged
        assert group.first_step.asks()
