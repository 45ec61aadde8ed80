"""How many mis-keyed questions are flagged, and how many sound ones, when some are planted in DBE-KT22.

Usage: python -m benchmarks.question_flags [--tuning]

The rule was tuned on the students with even ids, and is reported on those with odd ids. The copy of DBE-KT22
has right and wrong but not the option chosen, so each wrong answer is given one of three distractors, whose
popularity is drawn at random for each question.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np

from benchmarks.datasets import Dataset, load_dbe_kt22
from benchmarks.support import data_dir
from services.core.questions import FirstAnswer
from services.screening.flags import flag_questions

ANSWERS_EACH = 50
SMALL_CLASSES = (14, 28, 40)
PLANTED_SHARE = 0.1
DRAWS = 20
DISTRACTORS = ("b", "c", "d")  # "a" is the right answer

AnswersByQuestion = Mapping[str, Sequence[FirstAnswer]]
Sampler = Callable[[AnswersByQuestion, np.random.Generator], AnswersByQuestion]


def first_answers(data: Dataset, parity: int) -> AnswersByQuestion:
    found: dict[str, dict[int, FirstAnswer]] = defaultdict(dict)
    for key, history in data.histories.items():
        if (student := int(key)) % 2 == parity:
            for answer in sorted(history, key=lambda answer: answer.time):
                question = str(answer.question)
                found[question].setdefault(student, FirstAnswer(student, question, answer.correct))
    return {question: list(own.values()) for question, own in found.items() if len(own) >= ANSWERS_EACH}


def one_class(
    answers: AnswersByQuestion, random: np.random.Generator, size: int = ANSWERS_EACH
) -> AnswersByQuestion:
    """Put the students in a random order, and keep the first `size` to have answered each question."""
    students = sorted({answer.student for own in answers.values() for answer in own})
    place = dict(zip(students, random.permutation(len(students)), strict=True))
    return {
        question: sorted(own, key=lambda answer: place[answer.student])[:size]
        for question, own in answers.items()
    }


def scattered(answers: AnswersByQuestion, random: np.random.Generator) -> AnswersByQuestion:
    """Draw each question's 50 students afresh, so that little is known of any one student."""
    return {
        question: [own[n] for n in random.choice(len(own), ANSWERS_EACH, replace=False)]
        for question, own in answers.items()
    }


def everyone(answers: AnswersByQuestion, _random: np.random.Generator) -> AnswersByQuestion:
    return answers


def mark(
    answers: Sequence[FirstAnswer], fault: str | None, random: np.random.Generator
) -> Iterator[FirstAnswer]:
    """Give one question's answers their responses, and mark them with a key that has this fault."""
    chosen = random.choice(DISTRACTORS, len(answers), p=random.dirichlet([1] * len(DISTRACTORS)))
    keys = {None: ["a"], "distractor": [random.choice(DISTRACTORS)], "inverted": list(DISTRACTORS)}[fault]
    for answer, distractor in zip(answers, chosen, strict=True):
        response = "a" if answer.correct else str(distractor)
        yield answer._replace(correct=response in keys, response=response)


def measure(
    data: Dataset,
    answers: AnswersByQuestion,
    sampler: Sampler,
    fault: str,
    *,
    with_responses: bool,
    draws: int = DRAWS,
) -> tuple[list[float], list[float]]:
    """Find, for each draw, the share of planted questions that are flagged, and the share of the others."""
    topics = defaultdict(list)
    for question, concepts in data.syllabus.questions.items():
        for concept in concepts:
            topics[concept].append(question)
    caught, false_alarms = [], []
    for seed in range(draws):
        random = np.random.default_rng(seed)
        sample = sampler(answers, random)
        planted = set(random.choice(sorted(sample), round(len(sample) * PLANTED_SHARE), replace=False))
        marked = [
            answer if with_responses else answer._replace(response=None)
            for question, own in sample.items()
            for answer in mark(own, fault if question in planted else None, random)
        ]
        flagged = flag_questions(marked, topics.values()).keys()
        caught.append(len(flagged & planted) / len(planted))
        false_alarms.append(len(flagged - planted) / (len(sample) - len(planted)))
    return caught, false_alarms


def main() -> None:
    data = load_dbe_kt22(data_dir())
    answers = first_answers(data, parity=0 if "--tuning" in sys.argv else 1)
    print(f"{len(answers)} questions. The mean of {DRAWS} draws, and the worst draw in brackets.\n")
    print("| Students | Fault | Responses | Planted, flagged | Others flagged |\n|---|---|---|---|---|")
    samplers: dict[str, Sampler] = {"one class": one_class, "scattered": scattered, "everyone": everyone}
    samplers |= {f"a class of {size}": partial(one_class, size=size) for size in SMALL_CLASSES}
    for name, fault, with_responses in product(samplers, ("distractor", "inverted"), (True, False)):
        caught, false_alarms = measure(data, answers, samplers[name], fault, with_responses=with_responses)
        case = f"{name} | {fault} | {'yes' if with_responses else 'no'}"
        hits = f"{np.mean(caught):.1%} ({min(caught):.0%})"
        print(f"| {case} | {hits} | {np.mean(false_alarms):.1%} ({max(false_alarms):.1%}) |")


if __name__ == "__main__":
    main()
