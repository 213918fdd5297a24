"""The Bradley-Terry likelihood of a run of questions, and its derivatives."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from peerbench_chain.boards.critique.episodes import EpisodeTable, Values

_DENSE_CELLS_PER_EPISODE = 8


class Derivatives(NamedTuple):
    """Of the negative log likelihood. `coupling` is the Hessian's block of players by questions."""

    player_slope: Values
    question_slope: Values
    player_hessian: Values
    question_curvature: Values
    coupling: Any


class QuestionBlock:
    """Questions `start` up to `stop`. A point holds every beta, then every alpha, then every delta."""

    def __init__(self, table: EpisodeTable, start: int, stop: int) -> None:
        rows = slice(*np.searchsorted(table.question, [start, stop]))
        self._players, self._questions = len(table.answerers) + len(table.benchmarkers), stop - start
        self.deltas = slice(self._players + start, self._players + stop)
        self._question, self._answerer = table.question[rows] - start, table.answerer[rows]
        self._sign = np.where(table.won[rows], 1.0, -1.0)
        self._author = table.author[start:stop] + len(table.answerers)
        self._cell = self._answerer * self._questions + self._question
        self._pair = self._answerer * self._players + self._author[self._question]
        self._author_cell = self._author * self._questions + np.arange(self._questions)

    def evaluate(self, point: Values) -> tuple[float, Values]:
        """The loss, and for each episode the chance that the model gives to the other outcome."""
        difficulty = point[self._author] + point[self.deltas]
        margin = difficulty[self._question] - point[self._answerer]
        margin *= self._sign
        # Past 700 exp overflows; a trial step that far out is rejected on its loss anyway.
        odds = np.exp(np.minimum(margin, 700.0, out=margin), out=margin)
        total = odds + 1
        odds /= total
        return float(np.log(total, out=total).sum()), odds

    def derivatives(self, upset: Values) -> Derivatives:
        players = self._players
        residual, weight = upset * self._sign, upset * (1 - upset)
        question_residual = np.bincount(self._question, residual, self._questions)
        question_weight = np.bincount(self._question, weight, self._questions)
        pairs = np.bincount(self._pair, weight, players * players).reshape(players, players)
        pairs = pairs + pairs.T
        return Derivatives(
            np.bincount(self._author, question_residual, players) - np.bincount(self._answerer, residual, players),
            question_residual,
            np.diag(pairs.sum(axis=0)) - pairs,
            question_weight,
            self._coupling(weight, question_weight),
        )

    def _coupling(self, weight: Values, question_weight: Values) -> Any:
        """Sparse if most players met few of the questions."""
        shape, cells = (self._players, self._questions), self._players * self._questions
        if cells <= _DENSE_CELLS_PER_EPISODE * len(weight):
            block = np.bincount(self._cell, -weight, cells)
            block[self._author_cell] = question_weight
            return block.reshape(shape)
        positions = np.divmod(np.concatenate([self._cell, self._author_cell]), self._questions)
        return sparse.csr_array((np.concatenate([-weight, question_weight]), positions), shape=shape)
