"""Fetches pulses over drand's HTTP API (v1, which every relay serves). No relay is trusted."""

import json
import time
from collections.abc import Sequence

import httpx2

from peerbench_chain.protocol.drand import Network, proof_of
from peerbench_chain.protocol.errors import InputError, RunError
from peerbench_chain.protocol.hashing import from_hex
from peerbench_chain.protocol.urls import checked_url

TIMEOUT_SECONDS = 10.0
"""A relay holds a request for the very next pulse until it exists, so this is over quicknet's period."""

_MAX_BODY_BYTES = 4096
_NOT_YET = (404, 425)


class NoPulseError(RunError):
    """No relay has the pulse now. It may not be out yet, so ask again later."""


class _RelayError(Exception):
    """Why one relay was passed over."""


class Relays:
    """The relays that the operator lists, and no other host: there is no default, and no redirect."""

    def __init__(self, urls: Sequence[str], network: Network) -> None:
        if not urls:
            raise InputError("No drand relay is set. List at least one, such as https://api.drand.sh.")
        self._urls = [checked_url(url, "A drand relay", "https://api.drand.sh") for url in urls]
        self._network = network

    def proof(self, pulse: int) -> bytes:
        """The checked argument of the beacon's `reveal`. The relay that gave it is asked first next time."""
        faults = []
        for place, url in enumerate(self._urls):
            try:
                signature = self._signature(url, pulse)
            except _RelayError as fault:
                faults.append(f"{url} {fault}")
            else:
                self._urls = self._urls[place:] + self._urls[:place]
                return proof_of(signature)
        raise NoPulseError(f"No drand relay gave pulse {pulse}: {'; '.join(faults)}.")

    def _signature(self, url: str, pulse: int) -> bytes:
        body = _download(f"{url}/{self._network.chain_hash.hex()}/public/{pulse}")
        try:
            signature = from_hex(json.loads(body)["signature"])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise _RelayError("sent something that is not a pulse") from None
        if not self._network.verifies(pulse, signature):
            raise _RelayError("sent a signature that does not verify")
        return signature


def _download(url: str) -> bytes:
    body, deadline = b"", time.monotonic() + TIMEOUT_SECONDS
    try:
        with httpx2.stream("GET", url, timeout=TIMEOUT_SECONDS, follow_redirects=False) as response:
            if response.status_code in _NOT_YET:
                raise _RelayError("does not have it yet, or does not serve this network")
            if response.status_code != httpx2.codes.OK:
                raise _RelayError(f"answered HTTP {response.status_code}")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_BODY_BYTES or time.monotonic() > deadline:
                    raise _RelayError("sent too much, or too slowly")
    except httpx2.RequestError as error:
        raise _RelayError(f"cannot be reached ({type(error).__name__})") from None
    return body
