"""When a keeper in a hurry holds a phase open."""

import pytest

from peerbench_chain.live.keeper import _is_anyone_awaited
from peerbench_chain.protocol.vocabulary import Phase
from tests.support.scenarios import scenario


@pytest.mark.parametrize(
    ("lost", "is_exiting", "waited", "is_awaited"),
    [(1, False, 0, True), (1, False, 15, False), (1, True, 0, False), (0, False, 0, False)],
)
def test_a_validator_that_is_short_of_stake_gets_time_to_top_up(peerbench, lost, is_exiting, waited, is_awaited):
    simulation = peerbench.start(scenario(3))
    simulation.run_until("review")
    history = simulation._runner.agents["honest-1"].me.context.history
    round, validator = history.exam.rounds[1], next(iter(history.ledger.validators.values()))
    validator.stake, validator.is_exiting = round.terms.min_stake - lost, is_exiting
    assert _is_anyone_awaited(history, round, round.starts[Phase.COMMIT], waited) == is_awaited
    assert not _is_anyone_awaited(history, round, round.starts[Phase.EVALUATE], waited)
