# pragma version ~=0.4.3
# pragma optimize codesize
"""
@title Settlement
@license MIT
@notice Turns a finished round into qualities, reputations, penalties and payments.
@dev Fixed passes of small steps, so neither the batch size nor the caller changes anything.
     It is optimised for size, which is close to the limit for deployed code.
"""

from . import Claims
from . import Court
from . import Exam
from . import Ledger
from . import Reviews
from .modules import consensus
from .modules import findings
from .modules import forfeits
from .modules import hook_calls
from .modules import hooked
from .modules import hooks
from .modules import limits
from .modules import reputation
from .modules import offences
from .modules import options
from .modules import penalties
from .modules import rounds
from .modules import verdicts

initializes: findings
initializes: forfeits[findings := findings]
initializes: reputation
initializes: penalties
initializes: hooked[findings := findings, penalties := penalties, reputation := reputation]


# The round, read once for each call.
struct Context:
    round: uint256
    terms: rounds.Terms
    is_void: bool
    docket: uint256
    earlier_sets: uint256
    set_count: uint256  # of this round
    seat_count: uint256
    fees: uint256
    provider_bond: uint256
    has_decoys: bool
    pinned: hook_calls.Pinned


struct Accuracy:
    reviewer: address
    accuracy: uint256


# A set that is neither void nor reviewed is not rated.
event SetJudged:
    set_id: indexed(uint256)
    offences: uint256
    is_rated: bool
    quality: uint256
    accuracies: DynArray[Accuracy, limits.MAX_REVIEWERS]


event SettlementPaused:
    round: indexed(uint256)
    stage: uint256
    cursor: uint256


event RoundSettled:
    round: indexed(uint256)
    is_void: bool


VERDICTS: constant(uint256) = 0
QUALITY: constant(uint256) = 1
REPUTATION: constant(uint256) = 2
PENALTIES: constant(uint256) = 3
REFUNDS: constant(uint256) = 4
PAYMENTS: constant(uint256) = 5

MAX_STEPS: constant(uint256) = 10_000

LEDGER: immutable(Ledger.__interface__)
EXAM: immutable(Exam.__interface__)
REVIEWS: immutable(Reviews.__interface__)
CLAIMS: immutable(Claims.__interface__)
COURT: immutable(Court.__interface__)

stage: public(uint256)
cursor: public(uint256)

# What the penalty pass must visit: each void set, then each seat with offences of its own (subject 0).
charge_count: uint256
charges: HashMap[uint256, uint256]  # the set above the account

total_stake: uint256
faulty_stake: uint256[offences.COUNT]
clean_seats: uint256
peers_pot: uint256


@deploy
def __init__(ledger: address, exam: address, reviews: address, claims: address, court: address):
    LEDGER = Ledger.__at__(ledger)
    EXAM = Exam.__at__(exam)
    REVIEWS = Reviews.__at__(reviews)
    CLAIMS = Claims.__at__(claims)
    COURT = Court.__at__(court)


@external
def settle(max_steps: uint256) -> bool:
    """
    @notice Anyone, once the round's clock has run out. Takes up to `max_steps` steps of the settlement.
    @return Whether the round is now settled.
    """
    assert staticcall EXAM.is_open(), "settlement: no open round"
    assert block.timestamp >= staticcall EXAM.starts(rounds.PHASES), "settlement: round not over"
    context: Context = self._context()
    stage: uint256 = self.stage
    cursor: uint256 = self.cursor
    size: uint256 = self._size(stage, context)
    for _: uint256 in range(min(max_steps, MAX_STEPS), bound=MAX_STEPS):
        if cursor < size:
            self._step(stage, cursor, context)
            cursor += 1
        elif stage < PAYMENTS:
            stage += 1
            cursor = 0
            size = self._size(stage, context)
        else:
            self._finish(context)
            return True
    self.stage = stage
    self.cursor = cursor
    log SettlementPaused(round=context.round, stage=stage, cursor=cursor)
    return False


@external
@view
def memory_of(account: address) -> uint256:
    """
    @notice The word that the latest round's rule keeps on the account's identity in the exam.
    """
    return penalties.memories[staticcall EXAM.rule()][penalties._identity(LEDGER, account)]


@internal
def _step(stage: uint256, cursor: uint256, context: Context):
    if stage == VERDICTS:
        outcome: verdicts.Outcome = extcall COURT.settle_next(context.docket)
        accused: rounds.SetHeader = staticcall EXAM.header_of(outcome.subject % rounds.CONTEST)
        findings._hear(outcome, accused.author)
        hooked._hear(context.pinned, outcome)
    elif stage == QUALITY:
        self._judge_set(context.earlier_sets + 1 + cursor, context)
    elif stage == REPUTATION:
        self._judge_seat(staticcall EXAM.seats(cursor), context)
    elif stage == PENALTIES:
        self._charge(convert(self.charges[cursor] % 2**160, address), self.charges[cursor] >> 160, context)
    elif stage == REFUNDS:
        provider: address = staticcall EXAM.entry_payers(cursor)
        self._pay(provider, Ledger.FEES, context.terms.entry_fee if context.is_void else 0, context.round, "refund")
        forfeits._return(LEDGER, provider, cursor, context.provider_bond, context.round)
    else:
        seat: rounds.Seat = staticcall EXAM.seats(cursor)
        self._pay_and_release(seat.account, context)


@internal
def _judge_set(set_id: uint256, context: Context):
    header: rounds.SetHeader = staticcall EXAM.header_of(set_id)
    accuracies: DynArray[Accuracy, limits.MAX_REVIEWERS] = []
    quality: uint256 = 0
    if header.stage != rounds.PUBLISHED:
        findings.convictions[set_id] = 1 << offences.MISSED_AFTER[header.stage - rounds.COMMITTED]
    else:
        repeats: Claims.Repeats = staticcall CLAIMS.repeats(set_id)
        if repeats.count > 0:
            findings._convict(
                set_id,
                offences.REUSED_ITEM,
                findings.Finding(
                    faults=repeats.count, votes_for=0, votes_cast=0, first_reporter=repeats.first_prover, column=0
                ),
            )
        stream: rounds.Stream = staticcall EXAM.streams(header.stream)
        columns: uint256 = staticcall EXAM.model_counts(header.stream) if stream.subjective else 0
        marks: DynArray[consensus.Mark, limits.MAX_REVIEWERS] = staticcall REVIEWS.marks_on(set_id, header.author)
        counted: DynArray[consensus.Mark, limits.MAX_REVIEWERS] = marks
        is_convicted: bool = offences._includes(findings.convictions[set_id], offences.UNAVAILABLE)
        is_missing: bool = is_convicted or staticcall REVIEWS.is_reported_missing(set_id)
        if is_missing:
            extcall EXAM.mark_unreadable(set_id)
        else:
            counted = consensus._without_false_witnesses(marks)
        court_mark: uint256 = findings.court_marks[set_id]
        ruled: uint256 = consensus.UNDEFINED if court_mark == 0 else (court_mark - 1) * consensus.PER_POINT
        # The decoys of a void or missing set may not have been there to find.
        counts_decoys: bool = context.has_decoys and findings.convictions[set_id] == 0 and not is_missing
        judgement: consensus.Judgement = consensus._judge(
            counted, findings.convictions[set_id], columns, context.terms.quality_by_mean, ruled
        )
        judgement = hooked._judge(context.pinned, EXAM, header.author, set_id, counted, stream.subjective, judgement)
        quality = judgement.quality
        for seat: uint256 in range(len(marks), bound=limits.MAX_REVIEWERS):
            reviewer: address = marks[seat].reviewer
            if marks[seat].weight == 0:
                findings.on_seat[reviewer].as_seat |= 1 << offences.MISSED_REVIEW
            accuracy: uint256 = judgement.accuracies[seat]
            if accuracy == consensus.UNDEFINED:
                continue
            if counts_decoys:
                accuracy -= min(staticcall REVIEWS.deduction(set_id, reviewer), accuracy)
            reputation._add(reviewer, reputation.ACCURACY, accuracy)
            accuracies.append(Accuracy(reviewer=reviewer, accuracy=accuracy))
    convictions: uint256 = findings.convictions[set_id]
    if convictions != 0:
        findings._void(header.author, convictions)
        self._queue(header.author, set_id)
        if context.provider_bond > 0:
            forfeits._note(EXAM, set_id, header.stream)
    is_rated: bool = quality != consensus.UNDEFINED
    if is_rated:
        reputation._add(header.author, reputation.QUALITY, quality)
    log SetJudged(
        set_id=set_id,
        offences=convictions,
        is_rated=is_rated,
        quality=quality if is_rated else 0,
        accuracies=accuracies,
    )


@internal
def _judge_seat(seat: rounds.Seat, context: Context):
    reputations: uint256[2] = self._reputations(seat, context.terms.reputation_rate)
    reputations = hooked._judge_seat(context.pinned, LEDGER, seat, reputations)
    extcall LEDGER.set_reputation(seat.account, context.round, reputations[0], reputations[1])

    found: uint256 = findings.on_seat[seat.account].as_seat
    if min(reputations[0], reputations[1]) < context.terms.min_reputation:
        found |= 1 << offences.LOW_REPUTATION
    # A missed review is one fault, though it also has accuracy 0.
    if reputation._count(seat.account, reputation.ACCURACY) > 0 and not offences._includes(
        found, offences.MISSED_REVIEW
    ):
        if reputation._mean(seat.account, reputation.ACCURACY) < context.terms.min_accuracy:
            found |= 1 << offences.OUTLIER_REVIEW
    if found != 0:
        findings.on_seat[seat.account].as_seat = found
        self._queue(seat.account, 0)

    self.total_stake += seat.stake
    found |= findings.on_seat[seat.account].as_author
    if found == 0:
        self.clean_seats += 1
        return
    # Offences that void a set are pooled, or a group could shrink its price by failing in different ways.
    if found & offences.VOIDING != 0:
        found |= offences.VOIDING
    for offence: uint256 in range(offences.COUNT):
        if offences._includes(found, offence):
            self.faulty_stake[offence] += seat.stake


# A seat pays for each of its own offences; a set, for its dearest only.
@internal
def _charge(account: address, set_id: uint256, context: Context):
    offender: penalties.Offender = penalties.Offender(
        account=account, game=Ledger.EXAM, round=context.round, subject=set_id
    )
    found: uint256 = findings.on_seat[account].as_seat if set_id == 0 else findings.convictions[set_id]
    dearest: hooks.Penalty = empty(hooks.Penalty)
    charged: uint256 = 0
    for offence: uint256 in range(offences.COUNT):
        if not offences._includes(found, offence):
            continue
        penalty: hooks.Penalty = penalties._assess(
            context.pinned, LEDGER, offender, self._case(offender, offence, context)
        )
        if set_id == 0:
            self._enforce(offender, offence, penalty, [], context.docket)
        elif penalties._is_dearer(penalty, dearest):
            dearest = penalty
            charged = offence
    provider: address = empty(address)
    if forfeits.liabilities[set_id].offence != 0:
        dearest.amount = min(dearest.amount, staticcall LEDGER.stakes(account))
        other_losses: uint256 = self._other_losses(set_id, dearest, context)
        provider, dearest = forfeits._take(
            EXAM, context.round, set_id, context.provider_bond, context.terms.min_stake, dearest, other_losses
        )
    if charged != 0:
        marks: DynArray[consensus.Mark, limits.MAX_REVIEWERS] = staticcall REVIEWS.marks_on(set_id, account)
        reporters: DynArray[address, limits.MAX_REPORTERS] = findings._reporters(set_id, marks, provider)
        self._enforce(offender, charged, dearest, reporters, context.docket)


@internal
def _enforce(
    offender: penalties.Offender,
    offence: uint256,
    penalty: hooks.Penalty,
    reporters: DynArray[address, limits.MAX_REPORTERS],
    docket: uint256,
):
    jurors: DynArray[address, limits.MAX_PANEL] = hooked._jurors(COURT, docket, offender, offence, penalty)
    to_peers: uint256 = penalties._enforce(LEDGER, offender, offence, penalty, reporters, jurors)
    self.peers_pot += to_peers


# Besides the slash, a framed author loses a reward, some reputation, an appeal's bond for each charge, and a seat's
# share of the fees in each round that it is kept out. Those rounds count for at most `min_stake`, as an ejection does.
@internal
@view
def _other_losses(set_id: uint256, penalty: hooks.Penalty, context: Context) -> uint256:
    kept_out: uint256 = context.terms.min_stake
    if not penalty.eject:
        kept_out = min(kept_out, min(penalty.suspend_rounds, 2**32) * context.fees // context.seat_count)
    appeals: uint256 = findings.upheld_counts[set_id] * context.terms.appeal_bond
    return 2 * context.fees // context.set_count + appeals + kept_out


@internal
def _pay_and_release(account: address, context: Context):
    for_authors: uint256 = context.fees * context.terms.author_share // limits.ONE
    self._pay(
        account,
        Ledger.FEES,
        hooked._share(context.pinned, account, reputation.QUALITY, for_authors),
        context.round,
        "authoring",
    )
    for_reviewers: uint256 = context.fees - for_authors
    self._pay(
        account,
        Ledger.FEES,
        hooked._share(context.pinned, account, reputation.ACCURACY, for_reviewers),
        context.round,
        "reviewing",
    )
    reputation.sums[account] = 0

    if findings.on_seat[account].as_seat | findings.on_seat[account].as_author == 0:
        self._pay(account, Ledger.FINES, self.peers_pot // max(self.clean_seats, 1), context.round, "peer_share")
        extcall LEDGER.release(account, 0, 0, not context.is_void)
        return
    misconduct: findings.Misconduct = findings.on_seat[account]
    findings.on_seat[account] = empty(findings.Misconduct)
    counts: uint256[2] = offences._added(misconduct.set_offence_counts, misconduct.as_seat)
    extcall LEDGER.release(account, misconduct.voided_sets, counts[0], True)
    extcall LEDGER.count_later_offences(account, counts[1])


@internal
def _finish(context: Context):
    # Only the exam takes fees, so all that is left in that pot is this round's.
    self._pay(empty(address), Ledger.FEES, staticcall LEDGER.pots(Ledger.FEES), context.round, "dust")
    unshared: uint256 = self.peers_pot if self.clean_seats == 0 else self.peers_pot % self.clean_seats
    self._pay(empty(address), Ledger.FINES, unshared, context.round, "dust")
    if self.charge_count > 0:
        self.faulty_stake = empty(uint256[offences.COUNT])
    reputation.totals = [0, 0]
    self.stage = VERDICTS
    self.cursor = 0
    self.charge_count = 0
    self.total_stake = 0
    self.clean_seats = 0
    self.peers_pot = 0
    extcall EXAM.close_round()
    log RoundSettled(round=context.round, is_void=context.is_void)


@internal
def _queue(account: address, set_id: uint256):
    self.charges[self.charge_count] = (set_id << 160) | convert(account, uint256)
    self.charge_count += 1


@internal
def _pay(account: address, pot: uint256, amount: uint256, round: uint256, reason: String[32]):
    if amount > 0:
        extcall LEDGER.pay(account, pot, amount, Ledger.Memo(game=Ledger.EXAM, round=round, subject=0, reason=reason))


@internal
@view
def _case(offender: penalties.Offender, offence: uint256, context: Context) -> hooks.Case:
    seat: rounds.Seat = staticcall EXAM.seat_of(offender.account)
    updated: Ledger.Identity = staticcall LEDGER.identities(penalties._identity(LEDGER, offender.account))
    reputations: uint256[2] = [updated.quality_reputation, updated.review_reputation]
    case: hooks.Case = penalties._case(LEDGER, offender, offence, seat.stake, reputations)
    case.faulty_stake = self.faulty_stake[offence]
    case.total_stake = self.total_stake

    finding: findings.Finding = empty(findings.Finding)
    if offender.subject != 0:
        header: rounds.SetHeader = staticcall EXAM.header_of(offender.subject)
        finding = findings.on_set[offender.subject][offence]
        case.set_size = header.count
        case.audit_size = staticcall EXAM.audit_size_of(offender.subject)
        case.faults = min(finding.faults, header.count)
        if offences._includes(offences.NAMES_A_MODEL, offence):
            case.model_signs = (staticcall EXAM.entries(header.stream, finding.column)).signs
        # Without receipts, a forged answer shows only when it is asked again.
        if offence == offences.FABRICATED and not case.model_signs:
            case.examined = max(case.audit_size, case.faults)
        elif offences._includes(offences.FRAUD, offence):
            case.examined = header.count
    elif offence == offences.MINORITY_VOTE:
        finding = findings.on_seat[offender.account].dissent
    elif offence == offences.OUTLIER_REVIEW:
        case.accuracy = reputation._mean(offender.account, reputation.ACCURACY)
    case.votes_for = finding.votes_for
    case.votes_cast = finding.votes_cast
    return case


@internal
@view
def _reputations(seat: rounds.Seat, rate: uint256) -> uint256[2]:
    return [
        reputation._updated(seat.account, reputation.QUALITY, seat.quality_reputation, rate),
        reputation._updated(seat.account, reputation.ACCURACY, seat.review_reputation, rate),
    ]


# A void round only gives back its fees and bonds, and frees its seats.
@internal
@view
def _size(stage: uint256, context: Context) -> uint256:
    if stage == PAYMENTS:
        return context.seat_count
    if stage == REFUNDS:
        return staticcall EXAM.entry_count() if context.is_void or context.provider_bond > 0 else 0
    if context.is_void:
        return 0
    if stage == VERDICTS:
        return staticcall COURT.filing_count(context.docket)
    if stage == QUALITY:
        return context.set_count
    if stage == REPUTATION:
        return context.seat_count
    return self.charge_count


@internal
@view
def _context() -> Context:
    round: uint256 = staticcall EXAM.round()
    terms: rounds.Terms = staticcall EXAM.terms()
    earlier_sets: uint256 = staticcall EXAM.earlier_sets()
    return Context(
        round=round,
        terms=terms,
        is_void=staticcall EXAM.is_void(),
        docket=staticcall CLAIMS.docket_of(round),
        earlier_sets=earlier_sets,
        set_count=staticcall EXAM.set_count() - earlier_sets,
        seat_count=staticcall EXAM.seat_count(),
        fees=terms.entry_fee * staticcall EXAM.entry_count(),
        provider_bond=staticcall EXAM.option(options.PROVIDER_BOND),
        has_decoys=staticcall EXAM.option(options.DECOYS) == 1,
        pinned=hook_calls.Pinned(rule=staticcall EXAM.rule(), features=staticcall EXAM.rule_features(), round=round),
    )
