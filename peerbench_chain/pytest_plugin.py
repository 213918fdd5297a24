"""The `peerbench` fixture, which pytest finds once this package is installed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from peerbench_chain.lab.bench import Bench


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--peerbench-engine", default="revm", help="the `peerbench` fixture's engine: revm or eth-tester")


@pytest.fixture(scope="session")
def _peerbench_deployments(pytestconfig: pytest.Config) -> "Bench":
    from peerbench_chain.lab.bench import Bench

    return Bench(pytestconfig.getoption("peerbench_engine"))


@pytest.fixture
def peerbench(_peerbench_deployments: "Bench") -> Iterator["Bench"]:
    """Runs scenarios with `simulate`, or steps them with `start`, on contracts that are deployed once."""
    yield _peerbench_deployments
    _peerbench_deployments._release()
