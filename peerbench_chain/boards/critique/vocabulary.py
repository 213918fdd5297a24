"""The game's terms and caps, numbered as in contracts/CritiqueGame.vy."""

from enum import IntEnum

MAX_PLAYERS = 32
MAX_TOPICS = 256
MAX_ATTEMPTS = 8
MAX_CLAIMS = 4
MAX_ARGUMENT_BYTES = 2048


class Verdict(IntEnum):
    UPHELD = 1
    REJECTED = 2
    ABSTAIN = 3


class Status(IntEnum):
    """What an answerer sealed."""

    ANSWERED = 1
    FAILED = 2
    ILL_POSED = 3


class Kind(IntEnum):
    """What a claim attacks: the benchmarker's own answer, the question, or an answerer's answer."""

    GATE = 1
    ILL_POSED = 2
    ERROR = 3
