# pragma version ~=0.4.3
"""
@title CritiqueGame
@license MIT
@notice Players set questions for each other, answer them, and claim errors before the court.
@dev All text goes into events, so a game needs no store and nothing can be withheld from its judges.
"""

from . import Court
from . import Ledger
from .interfaces import IJudgePool
from .modules import commitments
from .modules import critique
from .modules import draws
from .modules import limits
from .modules import critique_clock
from .modules import verdicts

implements: IJudgePool
initializes: critique_clock
exports: (
    critique_clock.open_game,
    critique_clock.join,
    critique_clock.relay_pulse,
    critique_clock.close_leg,
    critique_clock.seat_of,
    critique_clock.game,
    critique_clock.is_open,
    critique_clock.rules,
    critique_clock.terms,
    critique_clock.rule,
    critique_clock.rule_features,
    critique_clock.arbiter,
    critique_clock.joining_ends,
    critique_clock.seat_count,
    critique_clock.seats,
    critique_clock.leg,
    critique_clock.attempt,
    critique_clock.is_leg_open,
    critique_clock.starts,
)


event QuestionCommitted:
    question: indexed(uint256)
    leg: uint256
    author: address
    topic: uint256


event QuestionAsked:
    question: indexed(uint256)
    text: String[critique.MAX_TEXT_BYTES]


event AnswerSealed:
    question: indexed(uint256)
    answerer: address


event KeyOpened:
    question: indexed(uint256)
    text: String[critique.MAX_TEXT_BYTES]


event AnswerOpened:
    question: indexed(uint256)
    answerer: address
    status: uint256
    text: String[critique.MAX_TEXT_BYTES]


event CritiqueFiled:
    claim: indexed(uint256)
    question: uint256
    kind: uint256
    start: uint256
    end: uint256
    argument: String[critique.MAX_ARGUMENT_BYTES]


event Replied:
    claim: indexed(uint256)
    text: String[critique.MAX_ARGUMENT_BYTES]


# A question's text is filed like an answer, under a seat that nobody has. Its key is its author's answer.
THE_QUESTION: constant(uint256) = critique.MAX_PLAYERS

COURT: immutable(Court.__interface__)

# Questions are numbered from 1 across all legs. This leg's are those after `earlier_questions`.
question_count: public(uint256)
earlier_questions: public(uint256)
questions: public(HashMap[uint256, critique.Question])
# 0 for a leg without claims.
docket: public(uint256)

# By question and seat: a text's seal until it is opened, and then its length.
texts: HashMap[uint256, HashMap[uint256, bytes32]]
last_asked: HashMap[address, HashMap[uint256, uint256]]
claim_counts: HashMap[uint256, HashMap[uint256, uint256]]
may_reply: HashMap[uint256, address]


@deploy
def __init__(ledger: address, charter: address, beacon: address, court: address, settlement: address):
    critique_clock.__init__(ledger, charter, beacon, settlement)
    COURT = Court.__at__(court)


@external
def open_leg():
    """
    @notice Anyone, once joining is over and the last leg is settled. Starts the clock for the next attempt.
    """
    critique_clock._open_leg()
    self.earlier_questions = self.question_count
    self.docket = 0


@external
def commit_question(topic: uint256, question_seal: bytes32, key_seal: bytes32) -> uint256:
    """
    @notice A player commits to a question and its own answer, once for each topic and leg.
    @return The question's number.
    """
    seat: uint256 = critique_clock._moves_in(critique.COMMIT)
    assert topic < critique_clock.topic_count, "critique: unknown topic"
    assert self.last_asked[msg.sender][topic] != critique_clock.leg, "critique: attempt already made"
    self.last_asked[msg.sender][topic] = critique_clock.leg
    self.question_count += 1
    question: uint256 = self.question_count
    self.questions[question] = critique.Question(
        author=seat, leg=critique_clock.leg, stage=critique.COMMITTED, statuses=0
    )
    self.texts[question][THE_QUESTION] = question_seal
    self.texts[question][seat] = key_seal
    log QuestionCommitted(question=question, leg=critique_clock.leg, author=msg.sender, topic=topic)
    return question


@external
def ask(question: uint256, salt: bytes32, text: String[critique.MAX_TEXT_BYTES]):
    """
    @notice The author opens its question.
    """
    self._advance(question, critique_clock._moves_in(critique.ASK), critique.COMMITTED)
    self._open(question, THE_QUESTION, commitments.QUESTION, 0, salt, keccak256(text), len(text))
    log QuestionAsked(question=question, text=text)


@external
def seal_answer(question: uint256, seal: bytes32):
    """
    @notice Any other player commits to a status and a text, once.
    """
    seat: uint256 = critique_clock._moves_in(critique.ANSWER)
    asked: critique.Question = self._current(question, critique.ASKED)
    assert seat != asked.author, "critique: own question"
    assert critique._status(asked, seat) == 0, "critique: answer already sealed"
    self.questions[question].statuses |= critique.SEALED << (4 * seat)
    self.texts[question][seat] = seal
    log AnswerSealed(question=question, answerer=msg.sender)


@external
def open_key(question: uint256, salt: bytes32, text: String[critique.MAX_TEXT_BYTES]):
    """
    @notice The author opens its own answer: before any other is opened, so it cannot back out of a defeat.
    """
    seat: uint256 = critique_clock._moves_in(critique.KEY)
    self._advance(question, seat, critique.ASKED)
    self._open(question, seat, commitments.KEY, 0, salt, keccak256(text), len(text))
    log KeyOpened(question=question, text=text)


@external
def open_answer(question: uint256, status: uint256, salt: bytes32, text: String[critique.MAX_TEXT_BYTES]):
    """
    @notice An answerer opens its answer. `status` is 1 answered, 2 failed, or 3 if it will claim ill-posedness.
    """
    seat: uint256 = critique_clock._moves_in(critique.REVEAL)
    asked: critique.Question = self._current(question, critique.KEYED)
    assert critique._status(asked, seat) == critique.SEALED, "critique: no sealed answer"
    assert status in [critique.ANSWERED, critique.FAILED, critique.OBJECTED], "critique: unknown status"
    # An empty answer has no span to attack, so it could never lose.
    assert status != critique.ANSWERED or len(text) > 0, "critique: empty answer"
    content: bytes32 = keccak256(abi_encode(status, keccak256(text)))
    self._open(question, seat, commitments.ANSWER, question, salt, content, len(text))
    self.questions[question].statuses ^= (critique.SEALED ^ status) << (4 * seat)
    log AnswerOpened(question=question, answerer=msg.sender, status=status, text=text)


@external
@payable
def file_claim(
    question: uint256,
    kind: uint256,
    defender: address,
    start: uint256,
    end: uint256,
    argument: String[critique.MAX_ARGUMENT_BYTES],
) -> uint256:
    """
    @notice A player, sending the claim bond, attacks bytes `start` to `end` of a text. Kind 1 (gate) attacks the
            author's own answer, 2 (ill-posed) the question, and 3 (error), for the author only, the defender's answer.
    @return The claim's number in the court.
    """
    seat: uint256 = critique_clock._moves_in(critique.CLAIM)
    asked: critique.Question = self._current(question, critique.KEYED)
    against: uint256 = critique_clock._seat_of(defender)
    if kind == critique.ERROR:
        assert seat == asked.author, "critique: not the benchmarker"
        assert critique._status(asked, against) == critique.ANSWERED, "critique: no answer to attack"
    else:
        assert against == asked.author and seat != against, "critique: wrong parties"
        assert kind == critique.GATE or (
            kind == critique.ILL_POSED and critique._status(asked, seat) == critique.OBJECTED
        ), "critique: no standing"
    length: uint256 = convert(self.texts[question][THE_QUESTION if kind == critique.ILL_POSED else against], uint256)
    assert start < end and end <= length, "critique: span outside the text"
    assert end - start <= critique_clock.rules.excerpt_bytes, "critique: span too long"
    assert len(argument) <= critique_clock.rules.argument_bytes, "critique: argument too long"
    subject: uint256 = critique._subject(question, against, seat)
    made: uint256 = self.claim_counts[subject][kind]
    assert made < critique_clock.rules.claims, "critique: no claims left"
    self.claim_counts[subject][kind] = made + 1

    if self.docket == 0:
        self._open_docket()
    charge: uint256 = kind * critique.MAX_CLAIMS + made
    claim: uint256 = extcall COURT.file(self.docket, subject, charge, defender, msg.sender, msg.sender, value=msg.value)
    self.may_reply[claim] = defender
    log CritiqueFiled(claim=claim, question=question, kind=kind, start=start, end=end, argument=argument)
    return claim


@external
def reply(claim: uint256, text: String[critique.MAX_ARGUMENT_BYTES]):
    """
    @notice The defender answers a claim of this leg, once.
    """
    critique_clock._moves_in(critique.REPLY)
    filed: Court.Claim = staticcall COURT.claims(claim)
    assert self.may_reply[claim] == msg.sender and filed.docket == self.docket, "critique: no right of reply"
    assert len(text) <= critique_clock.rules.argument_bytes, "critique: reply too long"
    self.may_reply[claim] = empty(address)
    log Replied(claim=claim, text=text)


@external
@view
def candidates(docket: uint256, subject: uint256, count: uint256) -> DynArray[address, limits.MAX_CANDIDATES]:
    """
    @notice For the court: the players in the order that this leg's pulse draws them for a case.
    @param docket Unused, since only the open leg has a docket under way.
    """
    judges: DynArray[address, limits.MAX_CANDIDATES] = []
    if critique_clock.randomness != empty(bytes32):
        seed: bytes32 = draws._seed(critique_clock.randomness, draws.PANEL, critique_clock.leg, empty(address), subject)
        seats: DynArray[uint256, limits.MAX_AUDIT] = draws._draw(seed, critique_clock.seat_count, count)
        for seat: uint256 in seats:
            judges.append(critique_clock.seats[seat].account)
    return judges


@internal
def _advance(question: uint256, seat: uint256, stage: uint256):
    assert self._current(question, stage).author == seat, "critique: not the author"
    self.questions[question].stage += 1


@internal
def _open(
    question: uint256, slot: uint256, purpose: uint256, scope: uint256, salt: bytes32, content: bytes32, length: uint256
):
    # An empty question or key has no span to attack, so it could never be voided.
    assert length > 0 or purpose == commitments.ANSWER, "critique: empty text"
    domain: bytes32 = commitments._domain(self, critique_clock.leg, purpose, msg.sender, scope)
    assert commitments._seal(domain, salt, content) == self.texts[question][slot], "critique: text does not match seal"
    self.texts[question][slot] = convert(length, bytes32)


@internal
def _open_docket():
    ends: uint256[verdicts.STEPS] = empty(uint256[verdicts.STEPS])
    for step: uint256 in range(verdicts.STEPS):
        ends[step] = critique_clock.starts[critique.VOTE + step]
    docket: verdicts.Docket = verdicts._docket(
        Ledger.CRITIQUE, critique_clock.game, self, critique_clock.arbiter, critique_clock.terms, ends
    )
    self.docket = extcall COURT.open_docket(docket)


@internal
@view
def _current(question: uint256, stage: uint256) -> critique.Question:
    asked: critique.Question = self.questions[question]
    assert asked.leg == critique_clock.leg, "critique: question of another leg"
    assert asked.stage == stage, "critique: step out of turn"
    return asked
