import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from peerbench_chain.cli.main import main

SHARED = Path(__file__).resolve().parents[2] / "shared"

_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=50, derandomize=True, **_common)
settings.register_profile("long", max_examples=1000, **_common)
settings.register_profile(
    "mutation", settings.get_profile("quick"), phases=[Phase.generate], report_multiple_bugs=False
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def need(present, what):
    """Skips a test whose outside material is missing, except in CI, where every test must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    need(SHARED.is_dir(), "the public data in ../shared")
    return SHARED


@pytest.fixture
def pbchain(capsys):
    """Runs the command in this process, and returns (exit status, stdout, stderr)."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code or 0, *capsys.readouterr())

    return run
