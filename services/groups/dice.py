"""Individual counterfactuals from DiCE (Mothilal, Sharma and Tan, 2020), with a limit on its work."""

import io
import warnings
from contextlib import redirect_stderr, redirect_stdout

import dice_ml
import numpy as np
import pandas as pd
from raiutils.exceptions import UserConfigValidationException

from services.groups.problem import GroupProblem

# DiCE's clean-up moves one unit a call, for up to 10,000 calls a feature. Counting calls
# rather than seconds bounds that and keeps results the same on any machine.
_MAX_CALLS = 300


class _OutOfCallsError(Exception):
    pass


class Dice:
    """DiCE with its default settings, over the problem's levers."""

    def __init__(self, problem: GroupProblem) -> None:
        self._problem = problem
        self._names = [f"x{place}" for place in range(len(problem.levers))]
        self._row = 0
        self._calls_left = 0
        known = pd.DataFrame(problem.everyone, columns=self._names)
        self._members = known[: len(problem.members)]
        outcomes = (known.index < len(problem.members)).astype(int)
        self._explainer = dice_ml.Dice(
            dice_ml.Data(
                dataframe=known.assign(failed=outcomes),
                continuous_features=self._names,
                # Left alone, DiCE takes a column's precision from its mode, which is often 0.
                continuous_features_precision=dict(zip(self._names, problem.decimals.tolist(), strict=True)),
                outcome_name="failed",
            ),
            dice_ml.Model(model=self, backend="sklearn"),
        )

    def counterfactuals(self, row: int, count: int, seed: int) -> np.ndarray:
        """Up to `count` rows of lever values that move one member under the threshold."""
        self._row = row
        for settings in ({}, {"posthoc_sparsity_param": None}):
            try:
                return self._generate(count, seed, settings)
            except _OutOfCallsError:
                continue
            except UserConfigValidationException:  # how DiCE says that it found none
                break
        return np.empty((0, len(self._names)))

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """What DiCE calls. It takes 0.5 for the threshold, so risk is stretched to put it there."""
        self._calls_left -= 1
        if self._calls_left < 0:
            raise _OutOfCallsError
        risk = self._problem.risk(np.full(len(frame), self._row), frame[self._names].to_numpy(float))
        risk = np.interp(risk, [0, self._problem.threshold, 1], [0, 0.5, 1])
        return np.column_stack([1 - risk, risk])

    def _generate(self, count: int, seed: int, settings: dict[str, None]) -> np.ndarray:
        self._calls_left = _MAX_CALLS
        state = np.random.get_state()
        np.random.seed(seed)  # DiCE's own `random_seed` restarts for each column, so all would move together
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                found = self._explainer.generate_counterfactuals(
                    self._members.iloc[[self._row]], count, desired_class=0, **settings
                ).cf_examples_list[0]
        finally:
            np.random.set_state(state)
        table = found.final_cfs_df if found.final_cfs_df_sparse is None else found.final_cfs_df_sparse
        return table[self._names].to_numpy(float)
