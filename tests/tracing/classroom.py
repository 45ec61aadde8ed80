"""A simulated class, and untrained models of every kind, for the methods' tests."""

import numpy as np
import pytest
import torch
from hypothesis import strategies as st

from services.core.learning import Answer, Link, Syllabus
from services.tracing import TracingModel, preset_model
from services.tracing.items import Vocabulary
from services.tracing.network import Shape

CONCEPTS = tuple("abcdef")
QUESTIONS = {f"{concept}{number}": (concept,) for concept in CONCEPTS for number in range(6)}
QUESTIONS |= {"ab": ("a", "b"), "de": ("d", "e")}
LINKS = (Link("a", "b", "prerequisite"), Link("b", "c", "prerequisite"), Link("c", "d", "related"))
SYLLABUS = Syllabus(CONCEPTS, LINKS, QUESTIONS)
WINDOW = 12

MODELS = ("starter", "dkt", "dkvmn", "sakt", "sakt-2-blocks", "dkt-with-starter")
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")),
]


def answers(text):
    """`"a0- b1+"` is a wrong answer to a0, then a right answer to b1."""
    return [
        Answer(word[:-1], QUESTIONS[word[:-1]], word[-1] == "+", at) for at, word in enumerate(text.split())
    ]


def histories(min_size=0, max_size=20):
    words = st.sampled_from([question + mark for question in QUESTIONS for mark in "-+"])
    return st.lists(words, min_size=min_size, max_size=max_size).map(lambda chosen: answers(" ".join(chosen)))


def simulate(students, length=30, seed=0):
    random = np.random.default_rng(seed)
    easiness = dict(zip(QUESTIONS, np.random.default_rng(1).normal(0, 1.2, len(QUESTIONS)), strict=True))
    simulated = {}
    for student in range(students):
        skill = dict(zip(CONCEPTS, random.normal() + random.normal(size=len(CONCEPTS)), strict=True))
        simulated[f"student-{student}"] = [
            Answer(q, QUESTIONS[q], bool(random.logistic() < easiness[q] + skill[QUESTIONS[q][0]]), at)
            for at, q in enumerate(random.permutation(list(QUESTIONS))[:length].tolist())
        ]
    return simulated


def untrained(name, device="cpu"):
    """Large random weights, which make a model far less regular than a trained one."""
    if name == "starter":
        return preset_model().to(device)
    torch.manual_seed(0)
    shape = Shape(8, WINDOW, slots=4, heads=2, blocks=2 if "blocks" in name else 1)
    vocabulary = Vocabulary(CONCEPTS, tuple(QUESTIONS))
    model = TracingModel(name.split("-")[0], vocabulary, shape, with_starter="starter" in name)
    for weights in model.parameters():
        weights += 0.4 * torch.randn_like(weights)
    return model.to(device)
