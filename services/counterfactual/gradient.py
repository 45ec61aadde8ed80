"""The solvers that relax answers to fractions and run Adam: the paper's Algorithm 1, Wachter and DiCE.

Adam is elementwise and each case has its own seed and stopping rule, so a batch equals its cases run singly.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from services.counterfactual.problem import Problem, Solution

INITIALISATIONS = ("rn", "rand", "sr", "cc", "gs")
ITERATIONS = 200
LEARNING_RATE = 0.01
HALVING_STEPS = 50
TOLERANCE = 1e-4
CONVEX_SHARE = 0.5
DICE_COUNT = 3
DIVERSITY_WEIGHT = 1e-3


@dataclass(frozen=True)
class Relaxation:
    """A solver that runs Adam on fractional answers, and rounds them.

    In "ktcf", as released, the sparsity and concept losses have no gradient. In "repaired" they do.
    """

    family: Literal["ktcf", "repaired", "wachter", "dice"]
    initialisation: str
    sparsity_weight: float = 0.1
    concept_weight: float = 1e-3
    noise: float = 0.1
    temperature: float = 0.1

    def __call__(self, problem: Problem) -> list[Solution]:
        copies = DICE_COUNT if self.family == "dice" else 1
        masked = self.family in ("ktcf", "repaired")
        tensor = problem.probe.tensor
        free = tensor(problem.actionable if masked else problem.unlocked)[:, None].bool()
        original = tensor(problem.responses)[:, None]
        variable = tensor(self._start(problem, copies)).requires_grad_()
        optimiser = torch.optim.Adam([variable], LEARNING_RATE)
        halving = torch.optim.lr_scheduler.StepLR(optimiser, HALVING_STEPS, 0.5)
        loss_of = self._loss(problem)
        results = torch.empty_like(variable)
        rows, previous = problem.rows, np.full(len(problem.rows), np.inf)
        for _ in range(ITERATIONS):
            index = tensor(rows)
            responses = torch.where(free, self._fractions(variable), original)[index]
            logits = problem.probe.soft(rows.repeat(copies), responses.flatten(0, 1)).view(-1, copies)
            losses = loss_of(index, logits, responses, responses - original[index])
            optimiser.zero_grad()
            losses.sum().backward()
            optimiser.step()
            halving.step()
            with torch.no_grad():
                if self.family == "repaired" and self.initialisation not in ("sr", "gs"):
                    variable.clamp_(0, 1)
                results[index] = variable[index]
            latest = losses.detach().cpu().numpy()
            converged = np.abs(latest - previous) < TOLERANCE
            done = converged | (latest < TOLERANCE)
            if self.family == "dice":
                done |= logits.detach().amin(dim=1).cpu().numpy() > problem.goals[rows]
            rows, previous = rows[~done], latest[~done]
            if not len(rows):
                break
        binary = (torch.where(free, self._fractions(results), original) > 0.5).cpu().numpy()
        attempts = zip(*(problem.judge(binary[:, copy]) for copy in range(copies)), strict=True)
        return [
            min(found, key=lambda solution: (not solution.valid, len(solution.flips))) for found in attempts
        ]

    def _loss(self, problem: Problem) -> Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]:
        """Build the function that gives each case's loss.

        It takes logits [cases, copies], and responses and their changes [cases, copies, columns].
        """
        distances = np.zeros(problem.responses.shape)
        for row, column in np.argwhere(problem.actionable):
            distances[row, column] = problem.concept(row, column)[1]
        tensor = problem.probe.tensor
        distance, lengths = tensor(distances), tensor(problem.probe.answered).sum(dim=1).clamp(min=1)

        def loss(index: Tensor, logits: Tensor, responses: Tensor, changes: Tensor) -> Tensor:
            if self.family == "dice":
                diversity = (responses - responses.roll(1, dims=1)).abs().sum(dim=2)
                each = (1 - logits).relu() + self.sparsity_weight * changes.abs().sum(dim=2)
                return (each - DIVERSITY_WEIGHT * diversity).mean(dim=1)
            if self.family == "ktcf":
                flipped = (changes[:, 0] > 0.5).to(changes.dtype)
                count = flipped.sum(dim=1)
                sparsity = count / lengths[index]
                concept = (flipped * distance[index]).sum(dim=1) / count.clamp(min=1)
            else:
                changed = changes[:, 0].abs()
                sparsity = changed.sum(dim=1)
                concept = (changed * distance[index]).sum(dim=1) * (self.family == "repaired")
            return softplus(-logits[:, 0]) + self.sparsity_weight * sparsity + self.concept_weight * concept

        return loss

    def _start(self, problem: Problem, copies: int) -> np.ndarray:
        """Draw the starting values, by the paper's Equations 10 to 14.

        For -sr and -gs they are the argument of the sigmoid, which Adam then moves.
        """
        start = np.zeros((len(problem.rows), copies, problem.responses.shape[1]))
        for row, answered in enumerate(problem.probe.answered):
            original = problem.responses[row, answered]
            random, shape = seeded(problem, row), (copies, len(original))
            normal, coins = random.normal(size=shape), random.integers(2, size=shape)
            start[row][:, answered] = {
                "rn": original + self.noise * normal,
                "rand": coins,
                "sr": normal,
                "cc": CONVEX_SHARE * original + (1 - CONVEX_SHARE) * coins,
                "gs": normal + random.gumbel(size=shape) - random.gumbel(size=shape),
            }[self.initialisation]
        return start

    def _fractions(self, variable: Tensor) -> Tensor:
        if self.initialisation == "gs":
            return (variable / self.temperature).sigmoid()
        return variable.sigmoid() if self.initialisation == "sr" else variable


def seeded(problem: Problem, row: int) -> np.random.Generator:
    """Make a random generator that depends on this case alone."""
    return np.random.default_rng(zlib.crc32(problem.responses[row, problem.probe.answered[row]].tobytes()))
