"""The numbers that the contracts give to phases, offences, verdicts and the like."""

from enum import IntEnum


class _Named(IntEnum):
    @property
    def label(self) -> str:
        return self.name.lower()


class Phase(_Named):
    ENTRY = 0
    COMMIT = 1
    EVALUATE = 2
    AUDIT = 3
    PUBLISH = 4
    REVIEW = 5
    CHALLENGE = 6
    VOTE = 7
    TALLY = 8
    APPEAL = 9
    RULING = 10
    SETTLEMENT = 11


class Offence(_Named):
    LOW_REPUTATION = 0
    MISSED_ANSWERS = 1
    MISSED_AUDIT = 2
    MISSED_PUBLICATION = 3
    MISSED_REVIEW = 4
    MISSED_VOTE = 5
    REUSED_ITEM = 6
    MISGRADED = 7
    FABRICATED = 8
    UNAVAILABLE = 9
    LEAKED = 10
    MINORITY_VOTE = 11
    OUTLIER_REVIEW = 12


class Stage(_Named):
    COMMITTED = 1
    ANSWERED = 2
    AUDITED = 3
    PUBLISHED = 4


class Verdict(_Named):
    """A verdict or a vote. Only a vote can be ABSTAINED, and only a verdict UNRESOLVED."""

    UNRESOLVED = 0
    UPHELD = 1
    REJECTED = 2
    ABSTAINED = 3


class Game(_Named):
    EXAM = 0
    CRITIQUE = 1


class Role(_Named):
    VALIDATOR = 1
    PROVIDER = 2


class Pot(_Named):
    BONDS = 0
    FEES = 1
    FINES = 2


PULSE_PHASES = (Phase.AUDIT, Phase.VOTE)
"""The phase that needs each of a round's two pulses."""

VOIDING = frozenset(map(Offence, (1, 2, 3, 6, 7, 8, 9, 10)))
"""The offences that void a set."""

NO_PREFERENCE = 255


def offences_in(mask: int) -> list[Offence]:
    return [offence for offence in Offence if mask >> offence & 1]
