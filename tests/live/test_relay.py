import threading

import pytest

from peerbench_chain.live import relay
from peerbench_chain.live.relay import NoPulseError, Relays
from peerbench_chain.protocol.drand import proof_of
from peerbench_chain.protocol.errors import InputError
from tests.support.drand_relay import NETWORK, drand_relay, pulse_document, signature_of
from tests.support.loopback import serving


def test_a_failing_relay_is_passed_over_and_then_asked_last():
    asked = []
    with serving(lambda path, *_: asked.append(path)) as bad, drand_relay() as good:
        relays = Relays([bad, f"{good}/"], NETWORK)
        assert [relays.proof(7), relays.proof(8)] == [proof_of(signature_of(7)), proof_of(signature_of(8))]
    assert asked == [f"/{NETWORK.chain_hash.hex()}/public/7"]


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (None, "cannot be reached"),
        ((425, b""), "does not have it yet"),
        ((500, b""), "HTTP 500"),
        ((302, b"", {"Location": "/elsewhere"}), "HTTP 302"),
        ((200, b""), "not a pulse"),
        ((200, b"[" * 4000), "not a pulse"),
        ((200, {"signature": 7}), "not a pulse"),
        ((200, b" " * 5000), "too much"),
        ((200, {"signature": "c0" + "00" * 47}), "does not verify"),
        ((200, {**pulse_document(8), "round": 7}), "does not verify"),
    ],
)
def test_what_a_relay_sends_is_checked(response, fault):
    with serving(lambda *_: response) as url, pytest.raises(NoPulseError, match=f"{url} .*{fault}"):
        Relays([url], NETWORK).proof(7)


def test_a_relay_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(relay, "TIMEOUT_SECONDS", 0.05)
    release = threading.Event()
    with serving(lambda *_: release.wait(60) and None) as url:
        with pytest.raises(NoPulseError, match="Timeout"):
            Relays([url], NETWORK).proof(7)
        release.set()


def test_a_future_pulse_is_not_there_yet():
    with drand_relay(now=lambda: NETWORK.time_of(7) - 1) as url, pytest.raises(NoPulseError, match="yet"):
        Relays([url], NETWORK).proof(7)


@pytest.mark.parametrize("urls", [[], ["127.0.0.1"], ["file:///relay"]])
def test_relays_must_be_listed_as_web_addresses(urls):
    with pytest.raises(InputError, match="drand relay"):
        Relays(urls, NETWORK)
