"""Suggested concepts against the authors' labels, which serve only for scoring. The docs credit each bank.

python -m benchmarks.concepts [groups] [held-out] [matching] [names] [speed] [tracing] [--model NAME]
"""

import argparse
import os
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.datasets import load_dbe_kt22
from benchmarks.ktcf.suite import split
from benchmarks.support import data_dir
from services.concepts.encoder import Embed, Encoder
from services.concepts.grouping import Tuning, group_questions
from services.concepts.matching import match_topics
from services.concepts.similarity import QuestionVectors
from services.concepts.suggesting import suggest
from services.core.concept_map import Suggestions
from services.core.course_texts import CourseTexts, QuestionText, Topic
from services.core.learning import Syllabus
from services.core.records import natural_order
from services.core.settings import DEFAULT_EMBEDDING_MODEL
from services.events.texts import question_text
from services.tracing import evaluate, preset_model, train_model

TARGETS = {"statistics": 0.55, "algebra": 0.65, "physics": 0.73, "DBE-KT22": 0.27}


@dataclass(frozen=True)
class Bank:
    questions: tuple[QuestionText, ...]
    labels: Sequence[tuple[str, ...]]

    @property
    def texts(self) -> list[str]:
        return [question.text for question in self.questions]

    @property
    def quizzes(self) -> list[str]:
        return [question.quiz for question in self.questions]

    def score(self, groups: Sequence[object] | np.ndarray) -> float:
        return adjusted_rand_score(list(map(str, self.labels)), list(map(str, groups)))


@cache
def load_bank(name: str) -> Bank:
    """Load a bank in the order that the service puts it in: by quiz, and then by id."""
    if name == "DBE-KT22":
        table = pd.read_csv(data_dir() / "kt" / "dbe_kt22" / "question_id_map.csv", dtype=str)
        concepts_of = load_dbe_kt22(data_dir()).syllabus.questions
        rows = [
            (row.title.split("-")[0], row.original_id, row.text, concepts_of[row.original_id])
            for row in table.itertuples()
        ]
    else:
        table = pd.read_csv(data_dir() / "banks" / f"{name}.csv", dtype=str)
        rows = [(row.assessment, row.question, row.text, (row.skills,)) for row in table.itertuples()]
    rows.sort(key=lambda row: (natural_order(row[0]), natural_order(row[1])))
    questions = tuple(
        QuestionText(key, question_text(text) or "", quiz, quiz) for quiz, key, text, _labels in rows
    )
    return Bank(questions, [labels for *_, labels in rows])


@cache
def suggestions_for(name: str, embed: Embed | None) -> Suggestions:
    return suggest(CourseTexts(load_bank(name).questions), embed)


def groups(embed: Embed) -> None:
    print("Adjusted Rand index: quiz as concept; without the model; with it (and the concepts); target")
    for name, target in TARGETS.items():
        bank = load_bank(name)
        plain, full = (suggestions_for(name, model) for model in (None, embed))
        scores = [
            bank.score([found.concepts_of[each.key] for each in bank.questions]) for found in (plain, full)
        ]
        figures = " ".join(f"{score:.3f}" for score in (bank.score(bank.quizzes), *scores))
        print(f"{name:11} {figures} ({len(full.names)}) {target}")


def held_out(embed: Embed) -> None:
    """Choose the tuning on three banks, and score the fourth."""
    grid = [
        Tuning(nearest, typical, 0.28 + 0.6 * (nearest - 0.6) + 0.2 * (typical - 1.3) + shift)
        for nearest, typical, shift in product((0.45, 0.6, 0.75), (0.9, 1.3, 1.7), (-0.03, 0, 0.03))
    ]
    scores = np.zeros((len(TARGETS), len(grid)))
    for row, bank in enumerate(map(load_bank, TARGETS)):
        vectors = QuestionVectors(bank.texts, embed)
        scores[row] = [bank.score(group_questions(vectors, bank.quizzes, tuning)) for tuning in grid]
    for row, name in enumerate(TARGETS):
        best = np.delete(scores, row, axis=0).mean(axis=0).argmax()
        print(f"{name:11} held out {scores[row, best]:.3f}; median of the grid {np.median(scores[row]):.3f}")


def matching(embed: Embed) -> None:
    bank = load_bank("DBE-KT22")
    table = pd.read_csv(data_dir() / "kt" / "dbe_kt22" / "KCs.csv", dtype=str).fillna("")
    described = tuple(Topic(*row) for row in table[["id", "name", "description"]].to_numpy())
    is_right = np.array([[topic.key in own for topic in described] for own in bank.labels])
    lists = {
        "descriptions": described,
        "names only": tuple(replace(each, description="") for each in described),
    }
    for (title, topics), model in product(lists.items(), (embed, None)):
        ranked = np.argsort(-match_topics(bank.texts, bank.quizzes, topics, model).scores, axis=1)
        hits = np.take_along_axis(is_right, ranked, axis=1)
        given = suggest(CourseTexts(bank.questions, listed=topics), model).concepts_of
        used = np.mean(
            [bool({*given[it.key]} & {*own}) for it, own in zip(bank.questions, bank.labels, strict=True)]
        )
        print(
            f"{title}, {'with' if model else 'without'} the model: first {hits[:, 0].mean():.1%}, "
            f"in three {hits[:, :3].any(axis=1).mean():.1%}, right as suggested {used:.1%}"
        )


def names(embed: Embed) -> None:
    """Draw five names at random from each bank, with the authors' commonest label for those questions."""
    draw = random.Random(1)
    for name in TARGETS:
        bank, found = load_bank(name), suggestions_for(name, embed)
        for key in draw.sample(sorted(found.names), 5):
            own = [
                labels
                for it, labels in zip(bank.questions, bank.labels, strict=True)
                if key in found.concepts_of[it.key]
            ]
            print(f"{name:11} {found.names[key]} ({len(own)} questions; {max(own, key=own.count)})")


def speed(embed: Embed) -> None:
    """Time 2,000 questions, the longest texts that the banks have, with the reading of the model."""
    questions = [
        replace(each, key=f"{name} {each.key}", quiz=f"{name} {each.quiz}")
        for name in ("statistics", "physics", "DBE-KT22", "algebra")
        for each in load_bank(name).questions
    ]
    started, used = time.monotonic(), time.process_time()
    suggest(CourseTexts(tuple(questions[:2000])), embed)
    elapsed, used = time.monotonic() - started, time.process_time() - used
    print(f"{elapsed:.1f} s on {os.cpu_count()} cores; {used:.1f} s of CPU")


def tracing(embed: Embed) -> None:
    """Trace DBE-KT22's held-out students under each map, before any training and with each kind of model."""
    data, found = split("dbe-kt22"), suggestions_for("DBE-KT22", embed)
    quizzes = {each.key: (each.quiz,) for each in load_bank("DBE-KT22").questions}
    suggested = {key: tuple(own) or quizzes[key] for key, own in found.concepts_of.items()}
    maps = {"teachers": data.syllabus, "suggested": _syllabus(suggested), "quizzes": _syllabus(quizzes)}
    for kind, (title, syllabus) in product(("preset", "starter", "dkt"), maps.items()):
        training, test = (
            {
                key: [it._replace(concepts=syllabus.questions[str(it.question)]) for it in own]
                for key, own in part.items()
            }
            for part in (data.training, data.test)
        )
        model = preset_model() if kind == "preset" else train_model(training, syllabus, kind=kind)
        print(f"{kind:9} {title:9} AUC {evaluate(model, test, syllabus)['auc']:.4f}", flush=True)


def _syllabus(concepts_of: dict[str, tuple[str, ...]]) -> Syllabus:
    return Syllabus(tuple(sorted(set().union(*concepts_of.values()))), (), concepts_of)


PARTS = {
    "speed": speed,
    "groups": groups,
    "held-out": held_out,
    "matching": matching,
    "names": names,
    "tracing": tracing,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--model", default=DEFAULT_EMBEDDING_MODEL)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {', '.join(unknown)}")
    embed = Encoder(arguments.model, wait_seconds=3600)
    for name, part in PARTS.items():  # speed comes first, while no text has been embedded
        if name in (arguments.parts or PARTS):
            print(f"\n{name}", flush=True)
            part(embed)


if __name__ == "__main__":
    main()
