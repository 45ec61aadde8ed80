"""Which questions the rule flags, and which it leaves alone."""

from functools import partial

import numpy as np

from benchmarks import question_flags
from benchmarks.datasets import load_dbe_kt22
from services.core.questions import FirstAnswer, FlagKind
from services.screening.flags import flag_questions

SOUND = {f"sound{number}": (1.2, 1) for number in range(12)}


def sit(questions, students=100):
    """Answer questions that each have an ease and a slope on ability, in log-odds."""
    random = np.random.default_rng(0)
    return [
        FirstAnswer(student, key, bool(random.logistic() < ease + slope * ability))
        for student, ability in enumerate(random.normal(size=students))
        for key, (ease, slope) in questions.items()
    ]


def test_a_hard_question_is_left_alone_and_a_reversed_or_impossible_one_is_not():
    flags = flag_questions(sit(SOUND | {"hard": (-1.5, 1.2), "reversed": (-0.5, -1), "impossible": (-20, 0)}))
    kinds = {key: flag.kind for key, flag in flags.items()}
    assert kinds == {"reversed": FlagKind.REVERSED, "impossible": FlagKind.FEW_RIGHT}


def test_a_topic_that_the_class_fails_is_not_a_set_of_broken_questions():
    failed = {f"new{number}": (-20, 0) for number in range(3)}
    answers = sit(SOUND | failed, students=14)
    assert flag_questions(answers).keys() >= failed.keys()
    assert flag_questions(answers, [failed]).keys().isdisjoint(failed)


def test_a_few_answers_flag_nothing():
    assert flag_questions(sit(SOUND | {"impossible": (-20, 0)}, students=9)) == {}


def test_most_planted_miskeys_are_flagged_and_few_other_questions(data_dir):
    data = load_dbe_kt22(data_dir)
    answers = question_flags.first_answers(data, parity=1)
    caught, false_alarms = question_flags.measure(
        data, answers, question_flags.one_class, "inverted", with_responses=False, draws=5
    )
    assert np.mean(caught) >= 0.9
    assert np.mean(false_alarms) <= 0.05


def test_a_small_class_has_no_more_false_flags_than_a_class_of_fifty(data_dir):
    data = load_dbe_kt22(data_dir)
    answers, small = question_flags.first_answers(data, parity=1), partial(question_flags.one_class, size=28)
    caught, false_alarms = question_flags.measure(
        data, answers, small, "distractor", with_responses=False, draws=5
    )
    assert np.mean(caught) >= 0.9
    assert np.mean(false_alarms) <= 0.04
