"""Scorers, by name and version."""

from peerbench_chain.evaluation.scorers.base import FULL_MARKS, Grade, Scorer
from peerbench_chain.evaluation.scorers.v1.choice import ChoiceScorer
from peerbench_chain.evaluation.scorers.v1.exact import ExactScorer
from peerbench_chain.evaluation.scorers.v1.numeric import NumericScorer
from peerbench_chain.protocol.errors import InputError
from peerbench_chain.protocol.text import suggest

__all__ = ["FULL_MARKS", "PREFERENCE", "SCORER_NAMES", "Grade", "Scorer", "get_scorer"]

_SCORERS: list[Scorer] = [NumericScorer(), ChoiceScorer(), ExactScorer()]

SCORER_NAMES = tuple(dict.fromkeys(scorer.name for scorer in _SCORERS))
PREFERENCE = "preference"


def get_scorer(name: str, version: int | None = None) -> Scorer:
    """The scorer of that version, by default the newest."""
    if name == PREFERENCE:
        raise InputError(
            f"'{PREFERENCE}' marks a subjective stream, which reviewers score by comparing answers. "
            f"To grade against targets, choose from: {', '.join(SCORER_NAMES)}."
        )
    versions = {scorer.version: scorer for scorer in _SCORERS if scorer.name == name}
    if not versions:
        raise InputError(f"There is no scorer '{name}'. {suggest(name, SCORER_NAMES)}")
    if version is None:
        return versions[max(versions)]
    if version not in versions:
        raise InputError(
            f"The scorer '{name}' has no version {version!r} here, only {', '.join(map(str, versions))}. "
            "For a newer one, upgrade peerbench-chain."
        )
    return versions[version]
