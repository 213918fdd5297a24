"""Cuts work into transactions, and words the court's batched calls for both games."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from peerbench_chain.protocol.ballots import SealedVote, vote_seal
from peerbench_chain.protocol.limits import MAX_VOTES_PER_CALL
from peerbench_chain.protocol.messages import Call, Deployment

_Entry = TypeVar("_Entry")


def batched(entries: Sequence[_Entry], size: int) -> Iterator[Sequence[_Entry]]:
    return (entries[start : start + size] for start in range(0, len(entries), size))


def seal_votes(deployment: Deployment, docket: int, judge: str, votes: Sequence[SealedVote]) -> Iterator[Call]:
    return _to_court("seal_votes", [(vote.claim, vote_seal(deployment, docket, judge, vote)) for vote in votes])


def open_votes(votes: Sequence[SealedVote]) -> Iterator[Call]:
    return _to_court("open_votes", votes)


def give_rulings(rulings: Sequence[tuple[int, int, int]]) -> Iterator[Call]:
    """Each is a claim, a verdict and an extent."""
    return _to_court("rule", rulings)


def _to_court(function: str, entries: Sequence[object]) -> Iterator[Call]:
    return (Call("Court", function, (batch,)) for batch in batched(entries, MAX_VOTES_PER_CALL))
