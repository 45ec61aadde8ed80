"""Whether students who happened to do what a plan says went on to do better on its target."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.intervals import stratified_gain
from benchmarks.ktcf.moments import Moment, moments, opened, planned
from benchmarks.ktcf.suite import chosen_datasets, print_table, split, trained
from services.core.learning import Answer, Need, Trace
from services.counterfactual import Planner
from services.tracing.relations import find_neighbours

MOMENTS = 20  # for each student, at most
WINDOW = 10  # answers in which a plan can be followed
HORIZON = 200  # answers in which the target must come up again
STRATA = ["mastery", "difficulty", "right"]
RULES = ("The plan", "The target alone", "The weakest neighbours", "The weakest neighbours and the target")


def check_on(moment: Moment, target: str) -> Answer | None:
    """The first new question on the target after the window."""
    seen = {answer.question for answer in (*moment.past, *moment.future[:WINDOW])} - {None}
    later = moment.future[WINDOW:HORIZON]
    return next((a for a in later if target in a.concepts and a.question not in seen), None)


def checked(moment: Moment, trace: Trace) -> Sequence[Need]:
    return [need for need in opened(moment, trace) if check_on(moment, need.concept)]


def observations(name: str) -> Iterator[dict[str, Any]]:
    data, model = split(name), trained(name, "dkt", paper=False)
    neighbours = find_neighbours(data.syllabus, model.inferred_links)
    answers = pd.DataFrame(
        (a.question or a.concepts[0], a.correct) for h in data.training.values() for a in h
    )
    share_right = answers.groupby(0)[1].mean()
    for moment, trace, plan in planned(Planner(model, data.syllabus), moments(name, MOMENTS), checked):
        check = check_on(moment, plan.target)
        right = [answer for answer in moment.future[:WINDOW] if answer.correct]
        got = {concept for answer in right for concept in answer.concepts}
        steps, target = {step.concept for step in plan.steps}, {plan.target}
        near = sorted((trace.mastery[c], c) for c in neighbours.get(plan.target, ()) if c in trace.mastery)
        weakest = {concept for _, concept in near[: max(len(steps) - 1, 1)]}
        advised = (steps, target, weakest, weakest | target)
        yield {
            "student": moment.student,
            "outcome": check.correct,
            "mastery": int(10 * plan.mastery),
            "difficulty": int(10 * share_right.get(check.question or plan.target, 0.5)),
            "right": len(right),
            **{
                rule: bool(concepts) and concepts <= got
                for rule, concepts in zip(RULES, advised, strict=True)
            },
        }


def backtest(name: str) -> Iterator[dict[str, Any]]:
    """Compare each rule's followers with the rest of their stratum."""
    seen = pd.DataFrame(observations(name))
    gain = partial(stratified_gain, seen, outcome="outcome", strata=STRATA)
    for rule in RULES:
        yield {
            "Data": f"{name}: {len(seen):,} plans, {seen['student'].nunique()} students",
            "Advice": rule,
            "Followed": seen[rule].sum(),
            "Points gained": gain(rule),
            "The plan's lead": "" if rule == RULES[0] else gain(RULES[0], less=rule),
        }


if __name__ == "__main__":
    print_table(row for name in chosen_datasets() for row in backtest(name))
