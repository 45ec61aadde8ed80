"""How well each rule for "needs help" foretells a wrong answer to the next new question on the concept."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.intervals import estimate
from benchmarks.ktcf.mastery import next_new_results
from benchmarks.ktcf.moments import Moment
from benchmarks.ktcf.suite import chosen_datasets, print_table, split, trained
from services.core.hand_ins import hand_in_starts
from services.core.learning import Answer, History
from services.counterfactual import Planner
from services.counterfactual.needs import is_mastered, needs_help, positions_by_concept, recent_positions
from services.tracing import preset_model

MOMENTS = 10  # for each student, at most
SITTING_GAP = 1800  # seconds without an answer that end a sitting
THRESHOLD = 0.5
OTHER_THRESHOLDS = (0.3, 0.7)


class Check(NamedTuple):
    """What is known of one concept at one moment, and how its next new question went."""

    student: str
    mastery: float
    mastery_as_sent: float  # with each hand-in read in the order of its questions, as in the first release
    marks: list[bool]
    recent: list[bool]
    latest: list[bool]  # of the latest hand-in or lone answer
    next_is_wrong: bool


Rule = Callable[[Check, float], bool]


def released(check: Check, threshold: float) -> bool:
    return (check.mastery_as_sent < threshold and not all(check.marks)) or check.marks[-3:].count(False) >= 2


def low_mastery(check: Check, threshold: float) -> bool:
    return check.mastery < threshold and not all(check.marks)


def low_mastery_or(also: Rule) -> Rule:
    """Make a rule that flags low mastery and whatever `also` does, but never a mastered concept."""

    def rule(check: Check, threshold: float) -> bool:
        flagged = low_mastery(check, threshold) or also(check, threshold)
        return flagged and not is_mastered(check.mastery, check.recent, threshold)

    return rule


def in_service(check: Check, threshold: float) -> bool:
    return not all(check.marks) and needs_help(check.mastery, check.recent, threshold)


def _share(marks: Sequence[bool]) -> float:
    return sum(marks) / len(marks)


RULES: dict[str, Rule] = {
    "First release": released,
    "Low mastery alone": low_mastery_or(lambda check, _: False),
    "Or two of the last three": low_mastery_or(
        lambda check, _: check.recent.count(False) >= 2 and _share(check.recent) < 0.5
    ),
    "Or a low recent score (in use)": in_service,
    "Or a low latest score": low_mastery_or(lambda check, threshold: _share(check.latest) < threshold),
    "Or any mistake": low_mastery_or(lambda check, _: not all(check.marks)),
}


def as_quizzes(history: History) -> list[Answer]:
    """Rewrite a history as Moodle would send it: each sitting has one time, and one answer a question."""
    sittings: list[list[Answer]] = []
    for answer in history:
        if not sittings or answer.time - sittings[-1][-1].time > SITTING_GAP:
            sittings.append([])
        sittings[-1].append(answer)
    return [
        answer._replace(time=sitting[-1].time)
        for sitting in sittings
        for _, answer in sorted({answer.question: answer for answer in sitting}.items())
    ]


@cache
def moments_between_hand_ins(name: str, quizzes: bool) -> list[Moment]:
    """Take each student at a few random moments, after right answers as well as wrong ones."""
    random, found = np.random.default_rng(0), []
    for student, answers in split(name).test.items():
        history = as_quizzes(answers) if quizzes else answers
        cuts = sorted(set(hand_in_starts(history)) - {0})
        found += [Moment(student, history[:cut], history[cut:]) for cut in random.permutation(cuts)[:MOMENTS]]
    return found


def checks(planner: Planner, when: Sequence[Moment]) -> Iterator[Check]:
    """Check every concept that the student has answered, where a new question on it comes soon."""
    traces = planner.trace([moment.past for moment in when])
    one_by_one = [[answer._replace(time=at) for at, answer in enumerate(moment.past)] for moment in when]
    for moment, trace, as_sent in zip(when, traces, planner.trace(one_by_one), strict=True):
        past, results, starts = moment.past, next_new_results(moment), hand_in_starts(moment.past)
        for concept, positions in positions_by_concept(past).items():
            if concept in results:
                yield Check(
                    moment.student,
                    trace.mastery[concept],
                    as_sent.mastery[concept],
                    [past[at].correct for at in positions],
                    [past[at].correct for at in recent_positions(positions, starts)],
                    [past[at].correct for at in positions if starts[at] == starts[positions[-1]]],
                    not results[concept],
                )


def measure(seen: Sequence[Check], rule: Rule) -> dict[str, Any]:
    rows = pd.DataFrame(
        {"student": c.student, "wrong": c.next_is_wrong, "flagged": rule(c, THRESHOLD), "one": 1}
        for c in seen
    )
    rows["hit"] = rows["wrong"] & rows["flagged"]
    other_shares = (np.mean([rule(check, other) for check in seen]) for other in OTHER_THRESHOLDS)
    return {
        "Precision": estimate(rows, lambda sums: sums["hit"] / sums["flagged"], ".3f"),
        "Recall": estimate(rows, lambda sums: sums["hit"] / sums["wrong"], ".3f"),
        "F1": estimate(rows, lambda sums: 2 * sums["hit"] / (sums["flagged"] + sums["wrong"]), ".3f"),
        "Flagged": estimate(rows, lambda sums: sums["flagged"] / sums["one"], ".3f"),
        "At thresholds of 0.3 and 0.7": ", ".join(f"{share:.3f}" for share in other_shares),
        "Correlation": rows["flagged"].corr(rows["wrong"]),  # Matthews's, which flagging more does not raise
    }


def compare(name: str) -> Iterator[dict[str, Any]]:
    models = {"Preset starter": preset_model(), "DKT": trained(name, "dkt", paper=False)}
    for quizzes in (False, True) if name.startswith("dbe-kt22") else (False,):
        for kind, model in models.items():
            seen = list(checks(Planner(model, split(name).syllabus), moments_between_hand_ins(name, quizzes)))
            students, wrong = {check.student for check in seen}, np.mean([c.next_is_wrong for c in seen])
            label = f"{name} as quizzes" if quizzes else name
            data = f"{label}: {len(seen):,} checks, {len(students)} students, {wrong:.0%} wrong"
            for title, rule in RULES.items():
                yield {"Data": data, "Model": kind, "Rule": title} | measure(seen, rule)


if __name__ == "__main__":
    print_table(row for name in chosen_datasets() for row in compare(name))
