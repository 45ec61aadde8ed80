"""At equal risk, did the members who kept their group's plan pass more often? Observational."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.intervals import stratified_gain
from benchmarks.weekly_runs import WEEKS, Pair, chosen_pairs, review_of, run_of
from services.core.weekly import PLAN_WEEKS, Coursework
from services.groups.conduct import conduct, kept
from services.risk.standing import standing_on

RISK_BANDS = 5
PLAN = "The plan"
NEXT = "Hand in the next assessment"
MEDIAN = "Be as active as the median student on track"
ACTIVE = "Be active, at like effort"
BOTH = "Hand it in and be active, at like effort"
MARK = "Hand it in with a good mark, at like effort"
RULES = (PLAN, NEXT, MEDIAN, ACTIVE, BOTH, MARK)


def members(pair: Pair, week: int) -> Iterator[pd.DataFrame]:
    """For each group, a row a member. Those who left have no figures for the plan and the rules."""
    run, day = run_of(pair[0], pair[2]), 7 * week
    findings, later = review_of(pair, day), review_of(pair, day + 7 * PLAN_WEEKS)
    done = conduct(run, day, PLAN_WEEKS).set_axis(run.students.index)
    risks = pd.DataFrame(map(vars, findings.risks)).set_index("student")
    on_track = np.median(standing_on(run, day).pace.sum(axis=1)[~risks["at_risk"]])
    everyone = pd.DataFrame(
        {
            "risk": risks["risk"],
            "passed": 1 - run.students["failed"],
            "out_of_risk": {own.student: float(not own.at_risk) for own in later.risks},
            "activity": done.drop(columns=list(Coursework)).sum(axis=1),
            "mark": done[Coursework.MARK],
            NEXT: done[Coursework.NEXT],
        }
    )
    for group in findings.groups:
        own = everyone.loc[list(group.members)]
        stayed = own.dropna(subset="out_of_risk")
        if (keeping := kept(group.plan, done)) is not None:
            count = keeping[stayed.index].sum()
            own[PLAN] = keeping[stayed.index].astype(float)
            own[MEDIAN] = (stayed["activity"] >= on_track).astype(float)
            own[ACTIVE] = _highest(stayed["activity"], count)
            own[BOTH] = _highest(stayed["activity"] + 1e9 * stayed[NEXT], count)
            own[MARK] = _highest(stayed["mark"] + stayed[NEXT], count)
        band = (own["risk"].rank(pct=True) * RISK_BANDS).apply(np.ceil).astype(str)
        stratum = f"{pair} {week} {group.name} " + band
        yield own.assign(module=pair[0], group=group.name, stratum=stratum)


def _highest(values: pd.Series, count: int) -> pd.Series:
    """Like effort: a bar, set with hindsight, that as many members clear as kept the plan."""
    return (values.rank(method="first", ascending=False) <= count).astype(float)


def gain(rows: pd.DataFrame, rule: str, less: str | None = None) -> str:
    """Estimate the difference in pass rate at equal risk. `rows` are indexed by student."""
    return stratified_gain(
        rows.reset_index(names="student"), rule, outcome="passed", strata=["stratum"], less=less
    )


def summary(rows: pd.DataFrame, rule: str) -> dict[str, object]:
    passed = rows.groupby(rule)["passed"].mean()
    return {
        "plans": len(rows),
        "students": rows.index.nunique(),
        "kept": rows[rule].mean(),
        "passed if kept": passed.get(1),
        "if not": passed.get(0),
        "gain at equal risk": gain(rows, rule),
    }


def show(title: str, rows: dict[str, dict[str, object]]) -> None:
    print(f"\n{title}\n{pd.DataFrame.from_dict(rows, orient='index').round(3).to_string()}")


def main() -> None:
    given = pd.concat(own for pair in chosen_pairs(__doc__) for week in WEEKS for own in members(pair, week))
    stayed = given.dropna(subset="out_of_risk")
    rows = stayed.dropna(subset=[PLAN, NEXT])
    print(
        f"{len(given)} plans for members. {len(given) - len(stayed)} withdrew within {PLAN_WEEKS} weeks, and "
        f"{len(stayed) - len(rows)} had no assessment due in them or nothing to keep. Both are left out."
    )
    leads = {rule: {"the plan's lead": "" if rule == PLAN else gain(rows, PLAN, rule)} for rule in RULES}
    show("Against plain rules", {rule: summary(rows, rule) | leads[rule] for rule in RULES})
    handed_in = rows[rows[NEXT] == 1]
    show(
        "Among those who handed in the next assessment",
        {
            rule: summary(handed_in, rule)
            | {"the plan's lead": gain(handed_in, PLAN, rule) if rule != PLAN else ""}
            for rule in (PLAN, MEDIAN, BOTH, MARK)
        },
    )
    for column in ("module", "group"):
        parts = {str(name): own for name, own in rows.groupby(column) if own[PLAN].sum() >= 20}
        show(f"The plan, by {column}", {name: summary(own, PLAN) for name, own in parts.items()})


if __name__ == "__main__":
    main()
