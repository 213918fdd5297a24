# pragma version ~=0.4.3
"""
@notice The court's vocabulary, and how a panel's votes are counted.
"""

from . import limits
from . import rounds


# One sitting of the court: the claims of one round or stage, on one clock.
struct Docket:
    game: uint256
    round: uint256
    pool: address  # draws the judges
    arbiter: address
    panel_size: uint256
    claim_bond: uint256
    appeal_bond: uint256
    ends: uint256[STEPS]  # when filing, sealing, opening, appeals and rulings end


struct Tally:
    verdict: uint256
    extent: uint256
    upheld: uint256
    rejected: uint256


# What a game learns when one filing is settled. The judges are named with a claim's first filing only.
struct Outcome:
    subject: uint256
    charge: uint256
    claimant: address
    verdict: uint256
    extent: uint256
    votes_for: uint256
    votes_cast: uint256
    absent: DynArray[address, limits.MAX_PANEL]
    minority: DynArray[address, limits.MAX_PANEL]


FILING: constant(uint256) = 0
SEALING: constant(uint256) = 1
OPENING: constant(uint256) = 2
APPEALS: constant(uint256) = 3
RULINGS: constant(uint256) = 4
STEPS: constant(uint256) = 5

NO_VERDICT: constant(uint256) = 0
UPHELD: constant(uint256) = 1
REJECTED: constant(uint256) = 2
ABSTAINED: constant(uint256) = 3

# A claim's votes fit one word: two bits for each seat, then the least extent that any judge upheld.
EXTENT_SHIFT: constant(uint256) = 2 * limits.MAX_PANEL
MAX_EXTENT: constant(uint256) = 2**32


@internal
@pure
def _docket(
    game: uint256, round: uint256, pool: address, arbiter: address, terms: rounds.Terms, ends: uint256[STEPS]
) -> Docket:
    return Docket(
        game=game,
        round=round,
        pool=pool,
        arbiter=arbiter,
        panel_size=terms.panel_size,
        claim_bond=terms.claim_bond,
        appeal_bond=terms.appeal_bond,
        ends=ends,
    )


@internal
@pure
def _vote_at(votes: uint256, seat: uint256) -> uint256:
    return (votes >> (2 * seat)) & 3


@internal
@pure
def _with_vote(votes: uint256, seat: uint256, vote: uint256, extent: uint256) -> uint256:
    # Stored as the shortfall from the most, so that an empty word means that nobody has upheld anything.
    shortfall: uint256 = votes >> EXTENT_SHIFT
    if vote == UPHELD:
        shortfall = max(shortfall, MAX_EXTENT - extent)
    return (shortfall << EXTENT_SHIFT) | (votes % 2**EXTENT_SHIFT) | (vote << (2 * seat))


# A verdict needs more than half of the seats that may vote, and no dissent. Abstentions count for neither.
@internal
@pure
def _count(votes: uint256, eligible: uint256) -> Tally:
    tally: Tally = empty(Tally)
    for seat: uint256 in range(limits.MAX_PANEL):
        if (votes % 2**EXTENT_SHIFT) >> (2 * seat) == 0:
            break
        vote: uint256 = self._vote_at(votes, seat)
        tally.upheld += convert(vote == UPHELD, uint256)
        tally.rejected += convert(vote == REJECTED, uint256)
    if 2 * tally.upheld > eligible and tally.rejected == 0:
        tally.verdict = UPHELD
        tally.extent = MAX_EXTENT - (votes >> EXTENT_SHIFT)
    elif 2 * tally.rejected > eligible and tally.upheld == 0:
        tally.verdict = REJECTED
    return tally
