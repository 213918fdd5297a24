"""The itemized bipartite Bradley-Terry model, at its posterior mode.

logit P(answerer wins) = beta[answerer] - alpha[benchmarker] - delta[question], with a zero-mean normal
prior on each group and sum(beta) = 0. No two questions share an episode, so their block of the Hessian
is diagonal. Eliminating it leaves a system with a row per player and role, however many questions there are.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import optimize

from peerbench_chain.boards.critique.episodes import EpisodeTable, Values
from peerbench_chain.boards.critique.likelihood import QuestionBlock

SCALE_BOUNDS = (0.05, 10.0)
"""In logits. One-sided results would otherwise drive a scale, and the ratings with it, without limit."""

_TOLERANCE = 1e-16
_ROUNDING = 1e-12
# Few enough that the arrays of one pass stay in the processor's cache.
_BLOCK_EPISODES = 16_384


class Scales(NamedTuple):
    """The standard deviations of the three priors, in logits."""

    answerer: float
    benchmarker: float
    question: float


UNIT_SCALES = Scales(1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Fit:
    """The mode, and the Laplace approximation to the log marginal likelihood of the scales."""

    scales: Scales
    beta: Values
    alpha: Values
    delta: Values
    log_evidence: float


def fit_at(table: EpisodeTable, scales: Scales, start: Fit | None = None) -> Fit:
    """The mode at fixed scales. `start`, a fit of the same table, only saves steps."""
    posterior = _Posterior(table, scales)
    if start is None:
        point = np.zeros(len(posterior.precision))
    else:
        point = np.concatenate([start.beta, start.alpha, start.delta])
    loss, upsets = posterior.evaluate(point)
    while True:
        step = posterior.newton_step(point, upsets)
        if step.decrement <= _TOLERANCE * (1 + loss):
            break
        point, loss, upsets = _descend(posterior, point, loss, step.direction)
    beta, alpha, delta = np.split(point + step.direction, [posterior.answerers, posterior.players])
    return Fit(scales, beta, alpha, delta, -loss - posterior.log_volume_ratio(step))


def fit(table: EpisodeTable, guess: Scales = UNIT_SCALES) -> Fit:
    """The mode at the scales with the highest marginal likelihood. `guess` is where the search starts."""
    latest = fit_at(table, guess)

    def cost(log_scales: Values) -> float:
        nonlocal latest
        latest = fit_at(table, Scales(*np.exp(log_scales).tolist()), latest)
        return -latest.log_evidence

    best = optimize.minimize(
        cost,
        np.log(guess),
        method="COBYQA",
        bounds=[np.log(SCALE_BOUNDS)] * 3,
        options={"final_tr_radius": 1e-4},
    )
    cost(best.x)
    return latest


class _Step(NamedTuple):
    direction: Values
    decrement: float
    question_curvature: Values
    bordered_hessian: Values


class _Posterior:
    """The negative log posterior over one vector: every beta, then every alpha, then every delta."""

    def __init__(self, table: EpisodeTable, scales: Scales) -> None:
        self.answerers = len(table.answerers)
        self.players = self.answerers + len(table.benchmarkers)
        questions = len(table.author)
        self.precision = np.repeat(np.array(scales) ** -2.0, [self.answerers, len(table.benchmarkers), questions])
        # Each block also costs a square of the players, so it has at least that many episodes.
        size = max(_BLOCK_EPISODES, self.players**2)
        starts = sorted({0, *table.question[size::size].tolist()})
        self.blocks = [QuestionBlock(table, start, stop) for start, stop in pairwise([*starts, questions])]

    def evaluate(self, point: Values) -> tuple[float, list[Values]]:
        """The loss, and for each block's episodes the chance that the model gives to the other outcome."""
        losses, upsets = zip(*(block.evaluate(point) for block in self.blocks), strict=True)
        return float(sum(losses) + 0.5 * (self.precision * point) @ point), list(upsets)

    def newton_step(self, point: Values, upsets: list[Values]) -> _Step:
        players = self.players
        slope, curvature = self.precision * point, self.precision.copy()
        # The last row and column hold the Lagrange multiplier that keeps sum(beta) at zero.
        bordered, right_side = np.diag(np.append(self.precision[:players], 0)), np.zeros(players + 1)
        bordered[players, : self.answerers] = bordered[: self.answerers, players] = 1
        couplings = []
        for block, upset in zip(self.blocks, upsets, strict=True):
            own = block.derivatives(upset)
            slope[:players] += own.player_slope
            slope[block.deltas] += own.question_slope
            curvature[block.deltas] += own.question_curvature
            eliminated = own.coupling / curvature[block.deltas]
            bordered[:players, :players] += own.player_hessian - eliminated @ own.coupling.T
            right_side[:players] += eliminated @ slope[block.deltas]
            couplings.append(own.coupling)
        right_side[:players] -= slope[:players]

        direction = np.empty_like(point)
        direction[:players] = np.linalg.solve(bordered, right_side)[:players]
        for block, coupling in zip(self.blocks, couplings, strict=True):
            direction[block.deltas] = -(slope[block.deltas] + direction[:players] @ coupling) / curvature[block.deltas]
        return _Step(direction, float(-slope @ direction), curvature[players:], bordered)

    def log_volume_ratio(self, step: _Step) -> float:
        """Half the log determinant of the Hessian over the prior's, on the plane sum(beta) = 0."""
        on_plane = np.linalg.slogdet(step.bordered_hessian)[1] - np.log(self.answerers)
        prior = np.log(self.precision[1:]).sum()
        return float(0.5 * (on_plane + np.log(step.question_curvature).sum() - prior))


def _descend(
    posterior: _Posterior, point: Values, loss: float, direction: Values
) -> tuple[Values, float, list[Values]]:
    """Halves the step until the loss does not rise: far from the mode a full one can overshoot."""
    while True:
        trial = point + direction
        trial_loss, upsets = posterior.evaluate(trial)
        if trial_loss <= loss + _ROUNDING * (1 + loss):
            return trial, trial_loss, upsets
        direction = direction / 2
