"""A validator's part in the exam's court: voting on panels, and appealing."""

from collections.abc import Iterator
from functools import partial

from peerbench_chain.agents import batches
from peerbench_chain.agents.strategies.honest import Honest
from peerbench_chain.agents.surroundings import Participant
from peerbench_chain.agents.views import Hearing, View
from peerbench_chain.boards.records import Accusation, Round
from peerbench_chain.protocol.ballots import SealedVote
from peerbench_chain.protocol.messages import Call
from peerbench_chain.protocol.vocabulary import Verdict

_VOTES = {True: Verdict.UPHELD, False: Verdict.REJECTED, None: Verdict.ABSTAINED}


def votes_owed(judge: str, round: Round) -> list[Accusation]:
    if round.randomness[1] is None:
        return []
    return [one for one in round.accusations.values() if judge in one.record.panel and judge not in one.claim.claimants]


def seal_votes(me: Participant, strategy: Honest, round: Round) -> Iterator[Call]:
    due = [one for one in votes_owed(me.address, round) if me.address not in one.claim.sealed]
    if due:
        votes = [
            me.journal.keep(round.number, f"vote {one.claim.number}", SealedVote, partial(_decide, me, strategy, one))
            for one in due
        ]
        yield from batches.seal_votes(me.commons.deployment, due[0].claim.docket, me.address, votes)


def open_votes(me: Participant, round: Round) -> Iterator[Call]:
    claims = (one.claim for one in round.accusations.values())
    due = (claim for claim in claims if me.address in claim.sealed and me.address not in claim.votes)
    kept = (me.journal.find(round.number, f"vote {claim.number}", SealedVote) for claim in due)
    return batches.open_votes([vote for vote in kept if vote])


def appeal(me: Participant, strategy: Honest, round: Round) -> Iterator[Call]:
    for one in list(round.accusations.values()):
        claim = one.claim
        losers = {Verdict.UPHELD: [claim.defender], Verdict.REJECTED: claim.claimants}.get(claim.panel_verdict, [])
        if me.address in losers and claim.appellant is None:
            weigh = partial(strategy.should_appeal, _view(me, one, "appeal"), Hearing(me, one))
            if me.journal.keep(round.number, f"appeal {claim.number}", bool, weigh):
                yield Call("Court", "appeal", (claim.number,), round.terms["appeal_bond"])


def _decide(me: Participant, strategy: Honest, accusation: Accusation) -> SealedVote:
    hearing, claim = Hearing(me, accusation), accusation.claim.number
    vote = _VOTES[strategy.vote(_view(me, accusation, "vote"), hearing)]
    extent = hearing._faults if vote == Verdict.UPHELD else 0
    return SealedVote(claim, vote, extent, me.salt(accusation.record.round.number, f"vote {claim}"))


def _view(me: Participant, accusation: Accusation, purpose: str) -> View:
    _, record, offence, column, _, _ = accusation
    return View(me, record.round, f"{purpose} {record.author} {record.stream.name} {offence.label} {column}")
