"""Plant known effects, and none, in real classes, and see what the service's own draw and estimator find."""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.pilot_classes import WAIT_DAYS, RealClass, dbe_classes, oulad_class, part_of, rows_of
from benchmarks.weekly_runs import TEST, VALIDATION
from services.core.pilots import ArmDifference, Look, PilotOutcome
from services.core.shares import Share
from services.pilot import intervals
from services.pilot.baseline import as_covariates, describe_students, order_by_risk
from services.pilot.draw import draw_waiting
from services.pilot.estimation import compare_arms
from services.pilot.outcomes import measure_answers, measure_work

DESIGNS = ((30, 0.5), (100, 0.5), (100, 0.2), (None, 0.5))  # students, or all, and the share that waits
EFFECTS = (0.0, 0.05, 0.1)  # at the final look; half as much halfway
CASE = ["source", "students", "share", "name"]
SECTION_SIZE = 25
POOLED_COURSES = 20
MEASURES = {PilotOutcome.ANSWERS: measure_answers, PilotOutcome.WORK: measure_work}
LOOK_DAYS = {Look.HALFWAY: WAIT_DAYS / 2, Look.FINAL: WAIT_DAYS}


def real_outcomes(real: RealClass) -> dict[tuple[PilotOutcome, Look], np.ndarray]:
    found = {
        (outcome, look): measure(real.record, day)
        for outcome, measure in MEASURES.items()
        for look, day in LOOK_DAYS.items()
    }
    found[PilotOutcome.PASSING, Look.FINAL] = real.passed
    return {key: values for key, values in found.items() if values is not None}


def plant(values: np.ndarray, effect: float, luck: np.ndarray) -> np.ndarray:
    """Give what each student would do with advice: the lucky ones make up all that they missed."""
    return np.where(luck < effect / (1 - values.mean()), 1, values)


def draw(
    description: pd.DataFrame, scores: np.ndarray, share: float, random: np.random.Generator
) -> np.ndarray:
    sections = [str(place // SECTION_SIZE) for place in range(len(scores))]
    return draw_waiting(sections, order_by_risk(description, scores), share, random)


def trials(
    real: RealClass, size: int, share: float, draws: int, random: np.random.Generator
) -> Iterator[dict]:
    """Yield a row for each draw, effect, outcome and look. Each draw takes a new sample of the class."""
    description, outcomes = describe_students(real.record), real_outcomes(real)
    for number in range(draws):
        chosen = random.permutation(real.record.size)[:size]
        own, scores = description.iloc[chosen], real.risk_scores[chosen]
        waits, covariates = draw(own, scores, share, random), as_covariates(own, scores)
        luck = random.random(real.record.size)
        for effect in EFFECTS:
            for (outcome, look), values in outcomes.items():
                without = values[chosen]
                with_advice = plant(values, effect * LOOK_DAYS[look] / WAIT_DAYS, luck)[chosen]
                seen = np.where(waits, without, with_advice)
                adjusted = compare_arms(seen, waits, covariates)
                low, high = intervals.interval_at(look, adjusted) or (-1, 1)
                truth = (with_advice - without).mean()
                row = {"draw": number, "planted": effect, "outcome": outcome, "look": look, "truth": truth}
                row |= {"found": adjusted, "covers": low <= truth <= high, "called": low > 0 or high < 0}
                row |= {"error": adjusted.effect - truth, "variance": adjusted.variance}
                row["plain variance"] = compare_arms(seen, waits, covariates[:, :0]).variance
                if outcome is PilotOutcome.PASSING:
                    row |= observational(seen[~waits], real.adherence[chosen][~waits], truth)
                yield row


def observational(passed: np.ndarray, adherence: np.ndarray, truth: float) -> dict:
    """Work out the Model page's figure among those who got advice: keepers' pass rate less the others'."""
    kept, others = (passed[adherence == side] for side in ("kept", "others"))
    shares = [Share(int(side.sum()), len(side), len(side)) for side in (kept, others)]
    if (differs := shares[0].differs_from(shares[1])) is None:
        return {}
    return {"observed error": kept.mean() - others.mean() - truth, "observed called": float(differs)}


def judge_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    """Summarise each class and design. A draw covers only if all of its intervals do, at every look."""
    by_draw = rows.groupby([*CASE, "planted", "draw"]).agg({"covers": "all", "called": "any"})
    rates = by_draw.groupby([*CASE, "planted"]).mean().unstack("planted")
    return rates.rename(columns={"called": "called an effect"})


def judge_adjusting(final: pd.DataFrame) -> pd.DataFrame:
    """Give the share of students that adjusting saves, which is the share of the variance."""
    means = final.groupby([*CASE, "planted", "outcome"])[["variance", "plain variance"]].mean()
    return (1 - means["variance"] / means["plain variance"]).unstack(["planted", "outcome"])[[0.0, 0.1]]


def judge_errors(final: pd.DataFrame) -> pd.DataFrame:
    """Give the estimate's bias and error, and the standard deviation that adjusting leaves."""
    left = [
        each.variance * each.students_now * each.students_later / each.students for each in final["found"]
    ]
    by_design = final.assign(left=left).groupby(["source", "students", "share", "outcome"])
    errors = by_design["error"].agg(bias="mean", error="std")
    return errors.assign(spread=by_design["left"].mean() ** 0.5)


def judge_observing(final: pd.DataFrame) -> pd.DataFrame:
    """Set the pilot beside keepers against the rest, on the draws where the Model page has that figure."""
    shown = final.dropna(subset="observed error").groupby(["students", "share", "planted"])
    means = shown[["error", "called", "observed error", "observed called"]].mean()
    return means.assign(draws=shown.size())


def judge_pooling(rows: pd.DataFrame, draws: int, random: np.random.Generator) -> dict[str, float]:
    """Add classes one at a time, and look after each. A sequence covers only if every look does."""
    found: list[ArmDifference] = list(rows["found"])
    truths, covers, called = rows["truth"].to_numpy(), [], []
    for _ in range(draws):
        chosen = random.choice(len(found), POOLED_COURSES, replace=False)
        pools = [
            intervals.pool([found[each] for each in chosen[: last + 1]]) for last in range(POOLED_COURSES)
        ]
        low, high = np.array([intervals.pooled_interval(each) or (-1, 1) for each in pools]).T
        truth = truths[chosen].cumsum() / np.arange(1, POOLED_COURSES + 1)
        covers.append(((low <= truth) & (truth <= high)).all())
        called.append(((low > 0) | (high < 0)).any())
    return {"covers": np.mean(covers), "called an effect": np.mean(called)}


def judge_practice(real: RealClass, size: int, draws: int, random: np.random.Generator) -> dict[str, float]:
    """Give the `now` arm plans that change nothing, and see what leaving their questions out does."""
    description, ours, theirs_only = describe_students(real.record), [], []
    for _ in range(draws):
        chosen = random.permutation(real.record.size)[:size]
        own, scores, record = description.iloc[chosen], real.risk_scores[chosen], part_of(real.record, chosen)
        waits, covariates = draw(own, scores, 0.5, random), as_covariates(own, scores)
        asked = rows_of(real.practice, chosen)
        asked, answers = asked[~waits[asked["student"]]], record.answers
        for_all = answers.assign(asked_on=answers["question"].map(asked.groupby("question")["day"].min()))
        for_each = answers.drop(columns="asked_on").merge(
            asked.rename(columns={"day": "asked_on"}), how="left"
        )
        for found, marked in ((ours, for_all), (theirs_only, for_each)):
            if (values := measure_answers(replace(record, answers=marked), WAIT_DAYS)) is not None:
                found.append(compare_arms(values, waits, covariates).effect)
    return {
        "draws with an outcome": len(ours),
        "bias": np.mean(ours),
        "its standard error": np.std(ours) / np.sqrt(len(ours)),
        "bias if left out for each alone": np.mean(theirs_only),
    }


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--validation", action="store_true", help="Use OULAD runs that are not reported.")
    given, random = parser.parse_args(), np.random.default_rng(0)
    dbe = list(dbe_classes())
    classes = [*map(oulad_class, VALIDATION if given.validation else TEST), *dbe]
    rows = pd.concat(
        pd.DataFrame(trials(real, size or real.record.size, share, given.draws, random)).assign(
            source=real.source,
            name=f"{real.name} ({real.record.size})",
            students=str(size or "all"),
            share=share,
        )
        for real in classes
        for size, share in DESIGNS
        if (size or 0) < real.record.size
    )
    final = rows[rows["look"] == Look.FINAL]
    show("One course, over all of its looks and outcomes", judge_intervals(rows))
    show("Fewer students needed than by a plain difference", judge_adjusting(final))
    show("The final look, with no effect planted", judge_errors(final[final["planted"] == 0]))
    show("The final look, with 10 points planted", judge_errors(final[final["planted"] == 0.1]))
    show("Passing: the pilot, and keepers against the rest", judge_observing(final))
    small = final[final["students"] == "30"].groupby(["outcome", "planted"])
    pooled = {key: judge_pooling(own, given.draws, random) for key, own in small}
    show(f"Pooling {POOLED_COURSES} classes of 30, with a look after each", pd.DataFrame(pooled).T)
    practice = {
        (real.name, size): judge_practice(real, size, given.draws, random)
        for real in dbe
        for size in (30, real.record.size)
    }
    show("Leaving practice out, with no effect planted", pd.DataFrame(practice).T)


if __name__ == "__main__":
    main()
