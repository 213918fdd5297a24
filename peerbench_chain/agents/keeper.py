"""The chores that anyone may do: opening rounds, relaying pulses and settling."""

from collections.abc import Callable

from peerbench_chain.boards.records import Round
from peerbench_chain.protocol.messages import Call
from peerbench_chain.protocol.vocabulary import PULSE_PHASES, Phase

OPEN_ROUND = Call("Exam", "open_round")

_STEPS = 64


def due(round: Round, now: int, proof_of: Callable[[int], bytes | None]) -> Call | None:
    """`proof_of(pulse)` is None while the beacon has not published that pulse."""
    phase = round.phase_at(now)
    if phase == Phase.SETTLEMENT:
        return None if round.is_settled else Call("Settlement", "settle", (_STEPS,))
    if phase not in PULSE_PHASES:
        return None
    draw = PULSE_PHASES.index(phase)
    # Panels are needed only where there are claims.
    is_needed = bool(round.accusations if draw else round.seats)
    if not is_needed or round.randomness[draw] or now >= round.pulse_deadline(draw):
        return None
    proof = proof_of(round.pulses[draw])
    return None if proof is None else Call("Exam", "relay_pulse", (draw, proof))


def smaller(call: Call) -> Call | None:
    """A settlement batch of half the size, for one that ran out of gas."""
    is_divisible = call.function == "settle" and call.args[0] > 1
    return call._replace(args=(call.args[0] // 2,)) if is_divisible else None
