"""Time and memory to plan again for one student who has answered on 500 concepts, and on 5,000.

The networks have the service's sizes and random weights. Each case runs in a fresh process, on one thread.
"""

import argparse
import random
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import torch

from benchmarks.ktcf.suite import print_table
from services.core.advice import MAX_OPEN_PLANS
from services.core.learning import Answer, Link, Syllabus
from services.counterfactual import Planner
from services.tracing import KINDS, TracingModel, preset_model
from services.tracing.items import Vocabulary
from services.tracing.training import SERVICE_RECIPES

FEW, MANY = 500, 5000
QUESTIONS_EACH, TIMED_ANSWERS = 3, 9


def invent(count: int) -> tuple[Syllabus, list[Answer]]:
    """Make a syllabus in which each concept builds on an earlier one, and an answer on every concept."""
    rng, concepts = random.Random(0), tuple(f"c{number}" for number in range(count))
    links = tuple(Link(concepts[rng.randrange(at)], concepts[at], "prerequisite") for at in range(1, count))
    questions = {f"{concept}-{n}": (concept,) for concept in concepts for n in range(QUESTIONS_EACH)}
    history = [Answer(f"{c}-0", (c,), rng.random() < 0.5, at) for at, c in enumerate(concepts)]
    return Syllabus(concepts, links, questions), history


def measure(kind: str, count: int) -> tuple[float, float]:
    """Return the median CPU seconds of the three stages after a wrong answer, and the peak megabytes."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    syllabus, history = invent(count)
    model = preset_model()
    if kind in SERVICE_RECIPES:
        vocabulary = Vocabulary(syllabus.concepts, tuple(syllabus.questions))
        model = TracingModel(kind, vocabulary, SERVICE_RECIPES[kind][0])
    planner, seconds = Planner(model, syllabus), []
    for concept in syllabus.concepts[-TIMED_ANSWERS:]:
        history.append(Answer(f"{concept}-1", (concept,), False, len(history)))
        began = time.process_time()
        needs = [trace.needs[:MAX_OPEN_PLANS] for trace in planner.trace([history])]
        (plans,) = planner.plan([history], planner.explain([history], needs))
        seconds.append(time.process_time() - began)
        assert plans, "The student was meant to need help."
    return statistics.median(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def compare(pool: ProcessPoolExecutor, kind: str) -> dict[str, str]:
    (few, _), (many, megabytes) = pool.map(measure, (kind, kind), (FEW, MANY))
    return {
        "Model": kind,
        f"{FEW} concepts, ms": f"{few * 1000:.0f}",
        f"{MANY} concepts, ms": f"{many * 1000:.0f}",
        "Ratio": f"{many / few:.1f}",
        "Peak MB": f"{megabytes:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=KINDS, default=KINDS)
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        print_table(compare(pool, kind) for kind in parser.parse_args().models)


if __name__ == "__main__":
    main()
