import pytest

from tests.support.network import PASSWORD, Network
from tests.support.processes import anvil


@pytest.fixture
def network(tmp_path, pbchain, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with anvil(tmp_path) as url, Network(tmp_path, url, pbchain) as network:
        for name, value in {
            "PBCHAIN_RPC": url,
            "PBCHAIN_PASSWORD": PASSWORD,
            "MODEL_TOKEN": "token-that-must-not-leak",
        }.items():
            monkeypatch.setenv(name, value)
        yield network
