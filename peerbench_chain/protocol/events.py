"""The arguments of each event, as they are decoded. Addresses and bytes are hex.

`python -m scripts.bindings` writes this file from the contracts' ABIs. Do not edit it.
"""

from typing import TypedDict


class ValidatorRegisteredArgs(TypedDict):
    account: str
    identity: str
    name: str
    stake: int
    quality_reputation: int
    review_reputation: int


class ProviderRegisteredArgs(TypedDict):
    account: str
    identity: str
    name: str


class ProviderExitedArgs(TypedDict):
    account: str


class CredentialRevokedArgs(TypedDict):
    account: str


class OfficeOfferedArgs(TypedDict):
    office: int
    successor: str


class OfficeFilledArgs(TypedDict):
    office: int
    holder: str


class ToppedUpArgs(TypedDict):
    account: str
    amount: int


class ExitRequestedArgs(TypedDict):
    account: str


class ExitedArgs(TypedDict):
    account: str
    stake: int


class WithdrawnArgs(TypedDict):
    account: str
    amount: int


class TreasuryWithdrawnArgs(TypedDict):
    amount: int


class DepositedArgs(TypedDict):
    account: str
    pot: int
    amount: int
    game: int
    round: int
    subject: int
    reason: str


class PaidArgs(TypedDict):
    account: str
    pot: int
    amount: int
    game: int
    round: int
    subject: int
    reason: str


class SlashedArgs(TypedDict):
    account: str
    game: int
    round: int
    subject: int
    offence: int
    amount: int
    suspend_rounds: int
    ejected: bool


class ReputationUpdatedArgs(TypedDict):
    account: str
    round: int
    quality_reputation: int
    review_reputation: int


class DeployedArgs(TypedDict):
    revision: int


class GovernorOfferedArgs(TypedDict):
    successor: str


class OptionSetArgs(TypedDict):
    option: int
    setting: int


class SpeakerNamedArgs(TypedDict):
    model: int
    speaker: str


class GovernorSetArgs(TypedDict):
    governor: str


class ArbiterSetArgs(TypedDict):
    arbiter: str


class RuleSetArgs(TypedDict):
    rule: str
    name: str


class HooksDeclaredArgs(TypedDict):
    declared: int


class TermsSetTerms(TypedDict):
    durations: list[int]
    beacon_margin: int
    min_stake: int
    entry_fee: int
    claim_bond: int
    appeal_bond: int
    audit_size: int
    reviewers_per_set: int
    panel_size: int
    initial_reputation: int
    reputation_rate: int
    min_reputation: int
    min_accuracy: int
    author_share: int
    quality_by_mean: bool


class TermsSetArgs(TypedDict):
    terms: TermsSetTerms


class StreamSetArgs(TypedDict):
    stream: int
    name: str
    min_items: int
    max_items: int
    subjective: bool
    spec: str


class ModelListedArgs(TypedDict):
    model: int
    provider: str
    name: str
    endpoint: str
    released_at: int
    noise: int
    signer: str


class DocketOpenedTerms(TypedDict):
    game: int
    round: int
    pool: str
    arbiter: str
    panel_size: int
    claim_bond: int
    appeal_bond: int
    ends: list[int]


class DocketOpenedArgs(TypedDict):
    docket: int
    terms: DocketOpenedTerms


class ClaimFiledArgs(TypedDict):
    claim: int
    docket: int
    subject: int
    charge: int
    defender: str
    claimant: str


class PanelDrawnArgs(TypedDict):
    docket: int
    subject: int
    panel: list[str]


class VoteSealedArgs(TypedDict):
    claim: int
    judge: str
    seal: str


class VoteOpenedArgs(TypedDict):
    claim: int
    judge: str
    vote: int
    extent: int


class AppealedArgs(TypedDict):
    claim: int
    appellant: str


class RuledArgs(TypedDict):
    claim: int
    verdict: int
    extent: int


class ClaimDecidedArgs(TypedDict):
    claim: int
    verdict: int
    panel_verdict: int
    extent: int


class RoundOpenedArgs(TypedDict):
    round: int
    starts: list[int]
    pulses: list[int]


class ModelEnteredArgs(TypedDict):
    round: int
    stream: int
    model: int
    column: int


class SeatedArgs(TypedDict):
    round: int
    account: str
    stake: int
    quality_reputation: int
    review_reputation: int


class SetCommittedArgs(TypedDict):
    set_id: int
    round: int
    author: str
    stream: int
    count: int
    items_root: str


class AuditSizedArgs(TypedDict):
    set_id: int
    size: int


class AnswersCommittedArgs(TypedDict):
    set_id: int
    answers_root: str
    scores_seal: str
    reached: int
    preliminary_totals: list[int]


class PulseRelayedArgs(TypedDict):
    round: int
    draw: int
    randomness: str


class RingDrawnArgs(TypedDict):
    round: int
    ring: list[str]


class AuditOpenedArgs(TypedDict):
    set_id: int
    sample: list[int]
    bundle: str


class SetPublishedArgs(TypedDict):
    set_id: int
    bundle: str
    scores: str


class CopyAnnouncedArgs(TypedDict):
    set_id: int
    copy: str


class DecoysOpenedArgs(TypedDict):
    set_id: int
    decoys: int


class SetUnreadableArgs(TypedDict):
    set_id: int


class HookFailedArgs(TypedDict):
    account: str
    round: int
    set_id: int
    hook: int


class FlagsSealedArgs(TypedDict):
    round: int
    reviewer: str
    seal: str


class FlagsOpenedFlags(TypedDict):
    set_id: int
    cells: int


class FlagsOpenedArgs(TypedDict):
    round: int
    reviewer: str
    flags: list[FlagsOpenedFlags]


class BallotSealedArgs(TypedDict):
    round: int
    reviewer: str
    seal: str


class BallotOpenedReviews(TypedDict):
    set_id: int
    originality: int
    adherence: int
    agreement: int
    offences: int
    rerun_log: str
    preferences: str


class BallotOpenedArgs(TypedDict):
    round: int
    reviewer: str
    reviews: list[BallotOpenedReviews]


class MissingReportedArgs(TypedDict):
    set_id: int
    witness: str


class ChangeReportedArgs(TypedDict):
    round: int
    stream: int
    column: int
    witness: str


class ModelDroppedArgs(TypedDict):
    round: int
    stream: int
    column: int


class EvidenceFiledArgs(TypedDict):
    claim: int
    set_id: int
    offence: int
    column: int
    claimant: str
    items: str
    evidence: str


class QualityContestedArgs(TypedDict):
    claim: int
    set_id: int


class RepeatProvedArgs(TypedDict):
    set_id: int
    index: int
    earlier_set: int
    earlier_index: int
    prover: str


class SetJudgedAccuracies(TypedDict):
    reviewer: str
    accuracy: int


class SetJudgedArgs(TypedDict):
    set_id: int
    offences: int
    is_rated: bool
    quality: int
    accuracies: list[SetJudgedAccuracies]


class SettlementPausedArgs(TypedDict):
    round: int
    stage: int
    cursor: int


class RoundSettledArgs(TypedDict):
    round: int
    is_void: bool


class RewardsWeighedArgs(TypedDict):
    account: str
    round: int
    weights: list[int]


class OffenceFoundArgs(TypedDict):
    account: str
    game: int
    round: int
    subject: int
    offence: int
    faults: int


class RuleFailedArgs(TypedDict):
    account: str
    game: int
    round: int
    offence: int


class ProviderChargedArgs(TypedDict):
    account: str
    round: int
    set_id: int
    offence: int
    amount: int
    spared: int


class QuestionCommittedArgs(TypedDict):
    question: int
    leg: int
    author: str
    topic: int


class QuestionAskedArgs(TypedDict):
    question: int
    text: str


class AnswerSealedArgs(TypedDict):
    question: int
    answerer: str


class KeyOpenedArgs(TypedDict):
    question: int
    text: str


class AnswerOpenedArgs(TypedDict):
    question: int
    answerer: str
    status: int
    text: str


class CritiqueFiledArgs(TypedDict):
    claim: int
    question: int
    kind: int
    start: int
    end: int
    argument: str


class RepliedArgs(TypedDict):
    claim: int
    text: str


class GameOpenedRules(TypedDict):
    joining_seconds: int
    durations: list[int]
    attempts: int
    claims: int
    excerpt_bytes: int
    argument_bytes: int


class GameOpenedArgs(TypedDict):
    game: int
    rules: GameOpenedRules
    topics: list[str]
    joining_ends: int


class JoinedArgs(TypedDict):
    game: int
    account: str
    model: str
    stake: int


class LegPulseRelayedArgs(TypedDict):
    leg: int
    randomness: str


class LegOpenedArgs(TypedDict):
    leg: int
    game: int
    attempt: int
    starts: list[int]
    pulse: int


class QuestionDecidedArgs(TypedDict):
    question: int
    stands: bool


class EpisodeArgs(TypedDict):
    question: int
    benchmarker: str
    answerer: str
    answerer_won: bool


class LegPausedArgs(TypedDict):
    leg: int
    cursor: int


class LegSettledArgs(TypedDict):
    leg: int
    ends_game: bool


ARGS: dict[str, type] = {
    "ValidatorRegistered": ValidatorRegisteredArgs,
    "ProviderRegistered": ProviderRegisteredArgs,
    "ProviderExited": ProviderExitedArgs,
    "CredentialRevoked": CredentialRevokedArgs,
    "OfficeOffered": OfficeOfferedArgs,
    "OfficeFilled": OfficeFilledArgs,
    "ToppedUp": ToppedUpArgs,
    "ExitRequested": ExitRequestedArgs,
    "Exited": ExitedArgs,
    "Withdrawn": WithdrawnArgs,
    "TreasuryWithdrawn": TreasuryWithdrawnArgs,
    "Deposited": DepositedArgs,
    "Paid": PaidArgs,
    "Slashed": SlashedArgs,
    "ReputationUpdated": ReputationUpdatedArgs,
    "Deployed": DeployedArgs,
    "GovernorOffered": GovernorOfferedArgs,
    "OptionSet": OptionSetArgs,
    "SpeakerNamed": SpeakerNamedArgs,
    "GovernorSet": GovernorSetArgs,
    "ArbiterSet": ArbiterSetArgs,
    "RuleSet": RuleSetArgs,
    "HooksDeclared": HooksDeclaredArgs,
    "TermsSet": TermsSetArgs,
    "StreamSet": StreamSetArgs,
    "ModelListed": ModelListedArgs,
    "DocketOpened": DocketOpenedArgs,
    "ClaimFiled": ClaimFiledArgs,
    "PanelDrawn": PanelDrawnArgs,
    "VoteSealed": VoteSealedArgs,
    "VoteOpened": VoteOpenedArgs,
    "Appealed": AppealedArgs,
    "Ruled": RuledArgs,
    "ClaimDecided": ClaimDecidedArgs,
    "RoundOpened": RoundOpenedArgs,
    "ModelEntered": ModelEnteredArgs,
    "Seated": SeatedArgs,
    "SetCommitted": SetCommittedArgs,
    "AuditSized": AuditSizedArgs,
    "AnswersCommitted": AnswersCommittedArgs,
    "PulseRelayed": PulseRelayedArgs,
    "RingDrawn": RingDrawnArgs,
    "AuditOpened": AuditOpenedArgs,
    "SetPublished": SetPublishedArgs,
    "CopyAnnounced": CopyAnnouncedArgs,
    "DecoysOpened": DecoysOpenedArgs,
    "SetUnreadable": SetUnreadableArgs,
    "HookFailed": HookFailedArgs,
    "FlagsSealed": FlagsSealedArgs,
    "FlagsOpened": FlagsOpenedArgs,
    "BallotSealed": BallotSealedArgs,
    "BallotOpened": BallotOpenedArgs,
    "MissingReported": MissingReportedArgs,
    "ChangeReported": ChangeReportedArgs,
    "ModelDropped": ModelDroppedArgs,
    "EvidenceFiled": EvidenceFiledArgs,
    "QualityContested": QualityContestedArgs,
    "RepeatProved": RepeatProvedArgs,
    "SetJudged": SetJudgedArgs,
    "SettlementPaused": SettlementPausedArgs,
    "RoundSettled": RoundSettledArgs,
    "RewardsWeighed": RewardsWeighedArgs,
    "OffenceFound": OffenceFoundArgs,
    "RuleFailed": RuleFailedArgs,
    "ProviderCharged": ProviderChargedArgs,
    "QuestionCommitted": QuestionCommittedArgs,
    "QuestionAsked": QuestionAskedArgs,
    "AnswerSealed": AnswerSealedArgs,
    "KeyOpened": KeyOpenedArgs,
    "AnswerOpened": AnswerOpenedArgs,
    "CritiqueFiled": CritiqueFiledArgs,
    "Replied": RepliedArgs,
    "GameOpened": GameOpenedArgs,
    "Joined": JoinedArgs,
    "LegPulseRelayed": LegPulseRelayedArgs,
    "LegOpened": LegOpenedArgs,
    "QuestionDecided": QuestionDecidedArgs,
    "Episode": EpisodeArgs,
    "LegPaused": LegPausedArgs,
    "LegSettled": LegSettledArgs,
}
EMITTED_BY = {
    "Ledger": (
        "ValidatorRegistered",
        "ProviderRegistered",
        "ProviderExited",
        "CredentialRevoked",
        "OfficeOffered",
        "OfficeFilled",
        "ToppedUp",
        "ExitRequested",
        "Exited",
        "Withdrawn",
        "TreasuryWithdrawn",
        "Deposited",
        "Paid",
        "Slashed",
        "ReputationUpdated",
    ),
    "Charter": (
        "Deployed",
        "GovernorOffered",
        "OptionSet",
        "SpeakerNamed",
        "GovernorSet",
        "ArbiterSet",
        "RuleSet",
        "HooksDeclared",
        "TermsSet",
        "StreamSet",
        "ModelListed",
    ),
    "Court": (
        "DocketOpened",
        "ClaimFiled",
        "PanelDrawn",
        "VoteSealed",
        "VoteOpened",
        "Appealed",
        "Ruled",
        "ClaimDecided",
    ),
    "Exam": (
        "RoundOpened",
        "ModelEntered",
        "Seated",
        "SetCommitted",
        "AuditSized",
        "AnswersCommitted",
        "PulseRelayed",
        "RingDrawn",
        "AuditOpened",
        "SetPublished",
        "CopyAnnounced",
        "DecoysOpened",
        "SetUnreadable",
        "HookFailed",
    ),
    "Reviews": (
        "FlagsSealed",
        "FlagsOpened",
        "BallotSealed",
        "BallotOpened",
        "MissingReported",
        "ChangeReported",
        "ModelDropped",
    ),
    "Claims": ("EvidenceFiled", "QualityContested", "RepeatProved"),
    "Settlement": (
        "SetJudged",
        "SettlementPaused",
        "RoundSettled",
        "HookFailed",
        "RewardsWeighed",
        "OffenceFound",
        "RuleFailed",
        "ProviderCharged",
    ),
    "CritiqueGame": (
        "QuestionCommitted",
        "QuestionAsked",
        "AnswerSealed",
        "KeyOpened",
        "AnswerOpened",
        "CritiqueFiled",
        "Replied",
        "GameOpened",
        "Joined",
        "LegPulseRelayed",
        "LegOpened",
    ),
    "CritiqueSettlement": ("QuestionDecided", "Episode", "LegPaused", "LegSettled", "OffenceFound", "RuleFailed"),
}
