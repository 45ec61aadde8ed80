"""The service's plans: how often they reach their goal, and how the starter does in a new class."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from benchmarks.datasets import load_dbe_kt22
from benchmarks.ktcf.moments import Moment, mean, moments, planned
from benchmarks.ktcf.suite import chosen_datasets, print_table, split, trained
from benchmarks.support import data_dir
from services.core.errors import NotEnoughDataError
from services.core.learning import Counterfactual, History, Link, Plan, Syllabus
from services.counterfactual import Planner
from services.counterfactual.problem import probability
from services.counterfactual.steps import find_candidates, questions_by_concept
from services.tracing import Probe, TracingModel, preset_model, train_challenger
from services.tracing.evaluation import outcomes, predict_answers, score
from services.tracing.items import typical
from services.tracing.relations import find_neighbours

CLASS_SIZE = 28
CLASSES = 8
# The service's schedule for training.
CHECK_SECONDS = 15 * 60
GROWTH_DIVISOR, LEAST_GROWTH = 10, 50


def reach(name: str, label: str, model: TracingModel, syllabus: Syllabus) -> dict[str, Any]:
    """Drilling one concept has the limits of a plan: fifteen answers, to questions not yet got right."""
    planner, neighbours = Planner(model, syllabus), find_neighbours(syllabus, model.inferred_links)
    when, _, plans = zip(*planned(planner, moments(name)), strict=True)
    every = [plan.reaches_goal for *_, plan in planned(planner, moments(name), lambda _, trace: trace.needs)]
    questions, random = questions_by_concept(syllabus), np.random.default_rng(0)

    def drilling_works(moment: Moment, plan: Plan, concept: str) -> bool:
        drilled = Counterfactual(concept, plan.mastery, plan.goal, (), False)
        pool = find_candidates(moment.past, drilled, (), (), questions, lambda _: True).pools[concept]
        probe = Probe(model, [moment.past], [typical(plan.target)], neighbours, practice=pool)
        tails = [pool[:count] for count in range(len(pool) + 1)]
        return bool(probability(probe.extended(np.zeros(len(tails), dtype=int), tails)).max() >= plan.goal)

    def any_other(moment: Moment, plan: Plan) -> str:
        taught = {concept for answer in moment.past for concept in answer.concepts} - {plan.target}
        return random.choice(sorted(taught or set(syllabus.concepts) - {plan.target}))

    misses = [plan for plan in plans if not plan.reaches_goal]
    return {
        "Data": name,
        "Model": label,
        "Plans": len(plans),
        "Reach their goal": mean(when, [plan.reaches_goal for plan in plans]),
        "Target alone": np.mean([*map(drilling_works, when, plans, (plan.target for plan in plans))]),
        "A random concept": np.mean([*map(drilling_works, when, plans, map(any_other, when, plans))]),
        "If every need had a plan": np.mean(every),
        "Misses out of questions": f"{sum(plan.steps[-1].review for plan in misses)} of {len(misses)}",
        "Steps": np.mean([len(plan.steps) for plan in plans]),
        "Answers": np.mean([sum(step.correct_answers for step in plan.steps) for plan in plans]),
    }


def fresh_class(histories: dict[str, History], syllabus: Syllabus) -> float:
    """The AUC of predictions made as answers arrive, with the service's rules for training and promotion."""
    times = sorted(answer.time for history in histories.values() for answer in history)
    model, correct, logits = preset_model(), [], []
    seen, known = 0, dict.fromkeys(histories, 0)
    while seen < len(times):
        due = min(seen + seen // GROWTH_DIVISOR + LEAST_GROWTH, len(times))
        now = (times[due - 1] // CHECK_SECONDS + 1) * CHECK_SECONDS
        so_far = {key: h[: bisect_left(h, now, key=lambda a: a.time)] for key, h in histories.items()}
        new = np.concatenate([np.arange(len(h)) >= known[key] for key, h in so_far.items()])
        ordered = list(so_far.values())
        logits.append(predict_answers(model, ordered, find_neighbours(syllabus, model.inferred_links))[new])
        correct.append(outcomes(ordered)[new])
        seen, known = len(new), {key: len(history) for key, history in so_far.items()}
        with suppress(NotEnoughDataError):
            challenger = train_challenger(so_far, syllabus, incumbent=model, device=torch.device("cpu"))
            model = challenger.model if challenger.better else model
    return score(np.concatenate(correct), np.concatenate(logits))["auc"]


def fresh_classes() -> list[float]:
    """A class is 28 students who began one after another. The classes are spread evenly over the years."""
    data = load_dbe_kt22(data_dir())
    students = sorted(data.histories, key=lambda student: data.histories[student][0].time)
    starts = np.linspace(0, len(students) - CLASS_SIZE, CLASSES).astype(int)
    classes = [{key: data.histories[key] for key in students[start : start + CLASS_SIZE]} for start in starts]
    return [fresh_class(histories, data.syllabus) for histories in classes]


def main() -> None:
    names = chosen_datasets()
    rows = [reach(name, "DKT", trained(name, "dkt", paper=False), split(name).syllabus) for name in names]
    dbe = names[-1]
    model, syllabus = trained(dbe, "dkt", paper=False), split(dbe).syllabus
    rows.append(reach(dbe, "preset starter", preset_model(), syllabus))
    # Two ways to relax the rules, which show what holds DBE-KT22's plans back.
    neighbours = find_neighbours(syllabus, ())
    direct = tuple(Link(a, b, "related") for a in sorted(neighbours) for b in sorted(neighbours[a]))
    farther = tuple(Link(a, c, "related") for a, b, _ in direct for c in sorted(neighbours[b] - {a}))
    rows.append(reach(dbe, "DKT, steps two links away", model, replace(syllabus, links=direct + farther)))
    rows.append(reach(dbe, "DKT, questions never run out", model, Syllabus(syllabus.concepts, direct, {})))
    print_table(rows)
    aucs = fresh_classes()
    print(
        f"The starter in a fresh class: mean AUC {np.mean(aucs):.3f}; by class {np.round(aucs, 3).tolist()}"
    )


if __name__ == "__main__":
    main()
