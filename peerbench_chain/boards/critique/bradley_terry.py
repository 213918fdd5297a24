"""The itemized bipartite Bradley-Terry model, at its posterior mode.

logit P(answerer wins) = beta[answerer] - alpha[benchmarker] - delta[question], with a zero-mean normal
prior on each group and sum(beta) = 0. No two questions share an episode, so their block of the Hessian
is diagonal. Eliminating it leaves a system with a row per player and role, however many questions there are.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from peerbench_chain.boards.critique.episodes import EpisodeTable, Values

SCALE_BOUNDS = (0.05, 10.0)
"""In logits. One-sided results would otherwise drive a scale, and the ratings with it, without limit."""

_TOLERANCE = 1e-16
_ROUNDING = 1e-12
_DENSE_CELLS_PER_EPISODE = 8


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
    loss, upset = posterior.evaluate(point)
    while True:
        step = posterior.newton_step(point, upset)
        if step.decrement <= _TOLERANCE * (1 + loss):
            break
        point, loss, upset = _descend(posterior, point, loss, step.direction)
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
        self.table = table
        self.scales = scales
        self.answerers = len(table.answerers)
        self.players = self.answerers + len(table.benchmarkers)
        self.questions = len(table.author)
        sizes = [self.answerers, len(table.benchmarkers), self.questions]
        self.precision = np.repeat(np.array(scales) ** -2.0, sizes)
        self.sign = np.where(table.won, 1.0, -1.0)
        self.author = table.author + self.answerers
        self.dense = self.questions * self.players <= _DENSE_CELLS_PER_EPISODE * len(table.won)
        self.cell = table.answerer * self.questions + table.question
        self.pair = table.answerer * self.players + self.author[table.question]
        self.author_cell = self.author * self.questions + np.arange(self.questions)

    def evaluate(self, point: Values) -> tuple[float, Values]:
        """The loss, and for each episode the chance that the model gives to the other outcome."""
        difficulty = point[self.author] + point[self.players :]
        margin = difficulty[self.table.question] - point[self.table.answerer]
        margin *= self.sign
        # Past 700 exp overflows; a trial step that far out is rejected on its loss anyway.
        odds = np.exp(np.minimum(margin, 700.0, out=margin), out=margin)
        total = odds + 1
        odds /= total
        return float(np.log(total, out=total).sum() + 0.5 * (self.precision * point) @ point), odds

    def newton_step(self, point: Values, upset: Values) -> _Step:
        table, players = self.table, self.players
        residual = upset * self.sign
        weight = 1 - upset
        weight *= upset
        question_residual = np.bincount(table.question, residual, self.questions)
        question_weight = np.bincount(table.question, weight, self.questions)

        slope = self.precision * point
        slope[:players] += np.bincount(self.author, question_residual, players)
        slope[:players] -= np.bincount(table.answerer, residual, players)
        slope[players:] += question_residual

        curvature = question_weight + self.precision[players:]
        coupling = self._coupling(weight, question_weight)
        eliminated = coupling / curvature
        pairs = np.bincount(self.pair, weight, players * players).reshape(players, players)
        pairs = pairs + pairs.T
        reduced = np.diag(pairs.sum(axis=0) + self.precision[:players]) - pairs - eliminated @ coupling.T

        # The last row and column hold the Lagrange multiplier that keeps sum(beta) at zero.
        bordered = np.zeros((players + 1, players + 1))
        bordered[:players, :players] = reduced
        bordered[players, : self.answerers] = bordered[: self.answerers, players] = 1
        right_side = np.zeros(players + 1)
        right_side[:players] = eliminated @ slope[players:] - slope[:players]
        player_step = np.linalg.solve(bordered, right_side)[:players]
        direction = np.concatenate([player_step, -(slope[players:] + player_step @ coupling) / curvature])
        return _Step(direction, float(-slope @ direction), curvature, bordered)

    def log_volume_ratio(self, step: _Step) -> float:
        """Half the log determinant of the Hessian over the prior's, on the plane sum(beta) = 0."""
        on_plane = np.linalg.slogdet(step.bordered_hessian)[1] - np.log(self.answerers)
        prior = np.log(self.precision[1:]).sum()
        return float(0.5 * (on_plane + np.log(step.question_curvature).sum() - prior))

    def _coupling(self, weight: Values, question_weight: Values) -> Any:
        """The Hessian's block of players by questions: sparse if most players met few of the questions."""
        shape = (self.players, self.questions)
        if self.dense:
            block = np.bincount(self.cell, -weight, self.players * self.questions)
            block[self.author_cell] = question_weight
            return block.reshape(shape)
        positions = np.divmod(np.concatenate([self.cell, self.author_cell]), self.questions)
        return sparse.csr_array((np.concatenate([-weight, question_weight]), positions), shape=shape)


def _descend(posterior: _Posterior, point: Values, loss: float, direction: Values) -> tuple[Values, float, Values]:
    """Halves the step until the loss does not rise: far from the mode a full one can overshoot."""
    while True:
        trial = point + direction
        trial_loss, upset = posterior.evaluate(trial)
        if trial_loss <= loss + _ROUNDING * (1 + loss):
            return trial, trial_loss, upset
        direction = direction / 2
