"""Whether the weekly job's group plans are counterfactuals, and what such students went on to do."""

import argparse
from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.weekly_runs import NO_RUN, TEST, VALIDATION, WEEKS, Pair, review_of, run_of, scoring_model
from services.core.group_kinds import GroupKind
from services.core.weekly import PLAN_WEEKS, Findings, Group, PersonalPlan, WeeklyPlan
from services.groups.conduct import conduct, kept
from services.groups.problem import median_deviation
from services.risk.projection import chance_if_unchanged, excess_risk, present_habits
from services.risk.scoring import Scorer
from services.risk.standing import Standing, standing_on

ABSENT = (GroupKind.STOPPED, GroupKind.NEVER_STARTED)
QUOTED = 5


@cache
def class_on(pair: Pair, day: int) -> tuple[Standing, Scorer]:
    standing = standing_on(run_of(pair[0], pair[2]), day)
    return standing, Scorer(scoring_model(pair), standing)


def out_of_risk(pair: Pair, day: int) -> pd.Series:
    """Say of each student whether they were enrolled and not at risk on a day."""
    ids = run_of(pair[0], pair[2]).students.index
    standing, scorer = class_on(pair, day)
    return pd.Series(~scorer.at_risk, ids[standing.students]).reindex(ids, fill_value=False)


@cache
def conduct_of(pair: Pair, day: int, weeks: int, next_only: bool) -> pd.DataFrame:
    run = run_of(pair[0], pair[2])
    return conduct(run, day, weeks, next_only=next_only).set_axis(run.students.index)


def who_kept(plan: WeeklyPlan | None, pair: Pair, day: int) -> pd.Series | float:
    keeping = plan and kept(plan, conduct_of(pair, day, plan.weeks or PLAN_WEEKS, plan.is_for_next_work))
    return np.nan if keeping is None else keeping.astype(float)


def cost(plan: WeeklyPlan, habits: pd.DataFrame) -> pd.Series:
    """Sum what the plan adds to each student's habits, in MADs of the class. Handing in counts as one."""
    levers, levels = list(plan.asks()), list(plan.asks().values())
    own = habits[levers].to_numpy(float)
    return pd.Series((np.maximum(levels - own, 0) / median_deviation(own)).sum(axis=1), habits.index)


def asks_for_less(personal: PersonalPlan, habits: pd.Series, mark: float) -> bool:
    """Say whether any figure that the student is given is under their own."""
    given = [plan.worded() for plan in (personal.plan, personal.first_step) if plan]
    return any(
        (plan.mark and plan.mark < mark) or any(count < habits[kind] for kind, count in plan.minimums.items())
        for plan in given
    )


def students_at_risk(
    pair: Pair, day: int, findings: Findings, papers: Findings | None
) -> Iterator[pd.DataFrame]:
    """Yield a table for each group, and one for those in none, with a row for each student."""
    standing, scorer = class_on(pair, day)
    ids = run_of(pair[0], pair[2]).students.index[standing.students]
    habits, marks = present_habits(standing).set_axis(ids), pd.Series(standing.mark, ids)
    everyone = pd.DataFrame(
        {
            "student": own.student,
            "reached": own.plan is None,
            "has_plan": own.personal.plan.within_reach,
            "asked_less": asks_for_less(own.personal, habits.loc[own.student], marks[own.student]),
            "first_step_kept": pd.Series(who_kept(own.personal.first_step, pair, day), [own.student]).iloc[0],
        }
        for own in findings.risks
        if own.personal
    ).set_index("student")
    for place, group in enumerate(findings.groups):
        weeks = group.plan.weeks or (run_of(pair[0], pair[2]).length - day) // 7
        members = everyone.loc[list(group.members)]
        papers_plan = papers.groups[place].plan if papers else None
        if papers_plan and papers_plan.within_reach and group.plan.within_reach:
            members["cost"], members["papers_cost"] = cost(group.plan, habits), cost(papers_plan, habits)
            members["papers_validity"] = papers.groups[place].validity
        members["unchanged"] = pd.Series(chance_if_unchanged(scorer, weeks), ids)
        members["kept"] = who_kept(group.plan, pair, day)
        members["really_out"] = out_of_risk(pair, day + 7 * weeks)
        yield members.assign(
            group=group.name,
            attends=group.kind not in ABSENT,
            weeks=weeks,
            managed=np.float64(group.managed),
            first_step_managed=np.float64(group.first_step_managed),
        )
    yield everyone.drop([member for group in findings.groups for member in group.members])


def figures(rows: pd.DataFrame) -> dict[str, float]:
    grouped = rows.dropna(subset="group")
    keepers, rest = grouped[grouped["kept"] == 1], grouped[grouped["kept"] != 1]
    found = {
        "At risk": len(rows),
        "Weeks that a plan lasts": grouped["weeks"].mean(),
        "validity, in groups that attend": grouped.loc[grouped["attends"].astype(bool), "reached"].mean(),
        "validity, of all at risk": rows["reached"].mean(),
        "validity_if_unchanged": grouped["unchanged"].mean(),
        "With a plan within reach, their own included": rows["has_plan"].mean(),
        "First step: kept by similar students": grouped["first_step_managed"].mean(),
        "First step: kept by these students": rows["first_step_kept"].mean(),
        "Whole plan: kept by similar students": grouped["managed"].mean(),
        "Whole plan: kept by these students": grouped["kept"].mean(),
        "Keepers": len(keepers),
        "Keepers out of risk: foretold": keepers["reached"].mean(),
        "Keepers out of risk: real": keepers["really_out"].mean(),
        "The rest out of risk: foretold": rest["unchanged"].mean(),
        "The rest out of risk: real": rest["really_out"].mean(),
        "Asked for less than they do": rows["asked_less"].sum(),
    }
    if "cost" in rows:
        found |= {
            "Cost": rows["cost"].mean(),
            "Cost of the paper's method": rows["papers_cost"].mean(),
            "Cost as a share of the paper's": rows["cost"].sum() / (rows["papers_cost"].sum() or np.nan),
            "validity of the paper's method": rows["papers_validity"].mean(),
        }
    return found


def fit_odds_if_unchanged(pairs: list[Pair]) -> list[float]:
    """Fit the constants of `chance_if_unchanged` on everyone at risk, for every length of plan."""
    inputs, outcomes = [], []
    for pair in pairs:
        run = run_of(pair[0], pair[2])
        for day in (7 * week for week in WEEKS):
            standing, scorer = class_on(pair, day)
            for weeks in range(PLAN_WEEKS, (run.length - day) // 7, PLAN_WEEKS):
                inputs += [(excess, np.log(weeks)) for excess in excess_risk(scorer)[scorer.at_risk]]
                outcomes += (
                    out_of_risk(pair, day + 7 * weeks).iloc[standing.students[scorer.at_risk]].tolist()
                )
    fitted = LogisticRegression().fit(inputs, outcomes)
    return np.r_[fitted.intercept_, fitted.coef_[0]].round(2).tolist()


def quote(title: str, group: Group) -> str:
    return (
        f"{title}, {group.name}, {len(group.members)} students: {group.plan.sentence}\n"
        f"  First step: {group.first_step and group.first_step.sentence}\n"
        f"  validity {group.validity}, if unchanged {group.validity_if_unchanged}, managed {group.managed}, "
        f"first step managed {group.first_step_managed}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--validation", action="store_true", help="Use the runs that defaults are chosen on.")
    parser.add_argument(
        "--no-paper", action="store_true", help="Leave out the paper's method, which is slow."
    )
    parser.add_argument("--preset", action="store_true", help="Review with the preset, and no earlier run.")
    given = parser.parse_args()
    pairs = VALIDATION if given.validation else TEST
    if given.preset:
        pairs = sorted({(module, NO_RUN, later) for module, _, later in pairs})
    tables, quotes = [], []
    for pair in pairs:
        for week in WEEKS:
            findings = review_of(pair, 7 * week)
            papers = None if given.no_paper else review_of(pair, 7 * week, "paper")
            tables += [
                own.assign(module=pair[0]) for own in students_at_risk(pair, 7 * week, findings, papers)
            ]
            quotes += [quote(f"{pair[0]} {pair[2]}, week {week}", group) for group in findings.groups]
    rows = pd.concat(tables)
    for column in ("module", "group"):
        parts = {"All": rows, **dict(list(rows.groupby(column)))}
        print(pd.DataFrame({name: figures(own) for name, own in parts.items()}).round(3).to_string(), "\n")
    print(*np.random.default_rng(0).choice(quotes, QUOTED, replace=False), sep="\n")
    if given.validation:
        print(
            "Log odds with no plan: at the threshold, by excess, by log weeks:", fit_odds_if_unchanged(pairs)
        )


if __name__ == "__main__":
    main()
