"""Hashes, 32-byte words and canonical JSON."""

import hashlib
import json
from typing import Any

from sha3 import keccak_256

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True, check_circular=False)


def keccak(data: bytes) -> bytes:
    digest: bytes = keccak_256(data).digest()
    return digest


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def word(number: int) -> bytes:
    return number.to_bytes(32, "big")


def address_word(address: str) -> bytes:
    return bytes(12) + from_hex(address)


def to_hex(data: bytes) -> str:
    return "0x" + data.hex()


def from_hex(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("0x"))


def canonical_json(document: Any) -> bytes:
    """RFC 8785 for documents with ASCII keys, no floats and integers under 2**53.

    On those the standard encoder gives the same bytes as `rfc8785.dumps`, many times faster.
    """
    return _ENCODER.encode(document).encode()
