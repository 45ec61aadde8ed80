"""Whether a plan holds under another model, and how much it changes after one more answer."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.ktcf.moments import Moment, mean, moments, planned
from benchmarks.ktcf.suite import chosen_datasets, print_table, split, trained
from services.core.learning import Answer, History, Plan, Syllabus
from services.counterfactual import Planner

OTHERS = {
    "DKT, another seed": ("dkt", 1),
    "DKVMN": ("dkvmn", 0),
    "SAKT": ("sakt", 0),
    "Starter": ("starter", 0),
}


def followed(history: History, plan: Plan, syllabus: Syllabus) -> History:
    practice = [
        (question, syllabus.questions.get(question, (step.concept,)))
        for step in plan.steps
        for question in step.questions or [None] * step.correct_answers
    ]
    done = [Answer(*item, True, history[-1].time + later) for later, item in enumerate(practice, start=1)]
    return [*history, *done]


def holding(name: str, others: Sequence[str] = tuple(OTHERS)) -> dict[str, Any]:
    """Of the plans that reach their goal, the share that reach that same number under each other model."""
    syllabus = split(name).syllabus
    made = planned(Planner(trained(name, "dkt", paper=False), syllabus), moments(name))
    when, _, plans = zip(*(each for each in made if each[2].reaches_goal), strict=True)
    done = [followed(moment.past, plan, syllabus) for moment, plan in zip(when, plans, strict=True)]
    row: dict[str, Any] = {"Data": name, "Plans": len(plans)}
    for label in others:
        kind, seed = OTHERS[label]
        traces = Planner(trained(name, kind, paper=False, seed=seed), syllabus).trace(done)
        row[label] = mean(when, [t.mastery[p.target] >= p.goal for t, p in zip(traces, plans, strict=True)])
    return row


def changing(name: str) -> dict[str, Any]:
    """The same plans after the student's real next answer."""
    planner = Planner(trained(name, "dkt", paper=False), split(name).syllabus)
    now = [moment for moment in moments(name) if moment.future]
    then = [Moment(student, [*past, future[0]], future[1:]) for student, past, future in now]
    later = {(moment.student, plan.target): plan for moment, _, plan in planned(planner, then)}
    pairs = [
        (moment, plan, later.get((moment.student, plan.target))) for moment, _, plan in planned(planner, now)
    ]
    when, before, after = zip(*(pair for pair in pairs if pair[2]), strict=True)

    def both(describe: Any) -> Iterator[tuple[Any, Any]]:
        return zip(map(describe, before), map(describe, after), strict=True)

    concepts = both(lambda plan: [step.concept for step in plan.steps])
    answers = both(lambda plan: sum(step.correct_answers for step in plan.steps))
    return {
        "Data": name,
        "Plans": len(pairs),
        "Still open": mean([moment for moment, *_ in pairs], [bool(plan) for *_, plan in pairs]),
        "Of those, the same steps": mean(when, [old == new for old, new in concepts]),
        "Change in answers asked for": mean(when, [np.abs(old - new) for old, new in answers]),
    }


if __name__ == "__main__":
    names = chosen_datasets()
    print_table(map(holding, names))
    print_table(map(changing, names))
