"""Flagging a question when a wrong key explains its marks better than a right key does.

Under a right key, a question is about as easy as the course's others, and stronger students get it right
more often. Under a wrong key few get it right, and stronger students less often. A question that is only hard
still favours the stronger students, which counts against a flag.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from services.core.questions import MIN_ANSWERS, FirstAnswer, FlagKind, QuestionFlag

MIN_EVIDENCE = 0.7  # a wrong key makes the marks twice as likely
STRONG_EVIDENCE = 3.0
ABILITY_VARIANCE = 0.8  # among students, in log-odds
EASE_SPREAD = 1.2  # among questions, in log-odds
SLOPE_SPREAD = 0.5
SHARE_ON_WRONG_KEY = 0.7  # of the students who do not know the answer

# A question's chance of being marked right is logistic(ease + slope * ability). These are the values tried.
_EASE, _SLOPE = (axis.ravel() for axis in np.meshgrid(np.linspace(-6, 6, 25), np.linspace(-2.5, 2.5, 11)))


class _Question(NamedTuple):
    flag: QuestionFlag
    reversal: float  # the evidence from who gets it right, whatever their number


def flag_questions(
    answers: Sequence[FirstAnswer], topics: Iterable[Collection[str]] = ()
) -> dict[str, QuestionFlag]:
    """Flag the suspect questions. `topics` holds the questions of each concept and of each assessment.

    Where most of a topic's questions look suspect, the class has probably not learnt it. Low marks are then
    no evidence, and only a question that clearly favours the weaker students is flagged.
    """
    if not answers:
        return {}
    table = pd.DataFrame(answers)
    table["ability"] = _estimate_abilities(table)
    answered = {str(key): own for key, own in table.groupby("question") if len(own) >= MIN_ANSWERS}
    if not answered:
        return {}
    typical_share = float(np.median([_smoothed_share(own["correct"]) for own in answered.values()]))
    judged = {key: _judge(own, typical_share) for key, own in answered.items()}
    suspect = {key for key, each in judged.items() if each.flag.evidence >= MIN_EVIDENCE}
    unlearnt = _in_failed_topics(suspect, judged.keys(), [judged.keys(), *topics])
    return {
        key: judged[key].flag
        for key in suspect
        if key not in unlearnt or judged[key].reversal >= STRONG_EVIDENCE
    }


def _estimate_abilities(table: pd.DataFrame) -> pd.Series:
    """Estimate, for each answer, its student's ability in log-odds from their other answers."""
    marks = table["correct"].astype(float)
    by_question = marks.groupby(table["question"])
    expected = (by_question.transform("sum") + 0.5) / (by_question.transform("size") + 1)

    def of_other_answers(values: pd.Series) -> pd.Series:
        return values.groupby(table["student"]).transform("sum") - values

    surprise, information = marks - expected, expected * (1 - expected)
    return of_other_answers(surprise) / (of_other_answers(information) + 1 / ABILITY_VARIANCE)


def _judge(answers: pd.DataFrame, typical_share: float) -> _Question:
    marks, ability = answers["correct"].to_numpy(bool), answers["ability"].to_numpy()
    fit = _log_likelihoods(marks, ability)
    right_key = _log_prior(_logit(typical_share), slope=1)
    wrong_key = _log_prior(_logit((1 - typical_share) * SHARE_ON_WRONG_KEY), slope=-0.7)
    evidence = _log_sum(fit + wrong_key) - _log_sum(fit + right_key)
    own_ease = _logit(_smoothed_share(answers["correct"]))
    reversal = _log_sum(fit + _log_prior(own_ease, slope=-0.7)) - _log_sum(
        fit + _log_prior(own_ease, slope=1)
    )
    if _has_rival_answer(answers):
        kind = FlagKind.RIVAL_ANSWER
    elif marks.any() and not marks.all() and ability[marks].mean() < ability[~marks].mean():
        kind = FlagKind.REVERSED
    else:
        kind = FlagKind.FEW_RIGHT
    return _Question(QuestionFlag(kind, round(evidence, 2)), reversal)


def _has_rival_answer(answers: pd.DataFrame) -> bool:
    """Say whether one wrong response was given by most students, and by most of the stronger half."""
    wrong = answers["response"].where(~answers["correct"])
    if wrong.isna().all():
        return False
    gave_it = wrong == wrong.mode()[0]
    stronger = answers["ability"] >= answers["ability"].median()
    return bool(gave_it.mean() > 0.5 and gave_it[stronger].mean() > 0.5)


def _in_failed_topics(
    suspect: set[str], judged: Collection[str], topics: Iterable[Collection[str]]
) -> set[str]:
    """Find the questions of the topics in which several questions, and more than half, look suspect."""
    found: set[str] = set()
    for topic in topics:
        questions = {key for key in topic if key in judged}
        if len(questions & suspect) > max(len(questions) / 2, 1):
            found |= questions
    return found


def _log_likelihoods(marks: np.ndarray, ability: np.ndarray) -> np.ndarray:
    """Work out how likely the marks are at each ease and slope. Students of like ability go together."""
    cells, counts = np.unique(np.column_stack([marks, ability.round(1)]), axis=0, return_counts=True)
    log_odds = _EASE[:, None] + _SLOPE[:, None] * cells[:, 1]
    return -np.logaddexp(0, np.where(cells[:, 0], -log_odds, log_odds)) @ counts


def _log_prior(ease: float, *, slope: float) -> np.ndarray:
    density = -(((_EASE - ease) / EASE_SPREAD) ** 2 + ((_SLOPE - slope) / SLOPE_SPREAD) ** 2) / 2
    return density - _log_sum(density)


def _log_sum(logs: np.ndarray) -> float:
    return float(np.logaddexp.reduce(logs))


def _smoothed_share(marks: pd.Series) -> float:
    return float((marks.sum() + 0.5) / (len(marks) + 1))


def _logit(share: float) -> float:
    return float(np.log(share / (1 - share)))
