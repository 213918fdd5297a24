"""What the engines that speak web3 share: signed transactions, and logs from receipts."""

from collections.abc import Mapping
from typing import Any

import rlp

from peerbench_chain.chain.engine import Log
from peerbench_chain.protocol.hashing import from_hex, keccak
from peerbench_chain.protocol.signing import Key

_DYNAMIC_FEE_TYPE = b"\x02"


def sign_transaction(
    sender: Key,
    chain_id: int,
    nonce: int,
    fees: tuple[int, int],
    gas: int,
    to: str | None,
    value: int,
    data: bytes,
) -> bytes:
    """An EIP-1559 transaction; `fees` are the tip and the cap. eth-account takes ten times as long."""
    fields = [chain_id, nonce, *fees, gas, from_hex(to or ""), value, data, []]
    signature = sender.sign(keccak(_DYNAMIC_FEE_TYPE + rlp.encode(fields)))
    parts = [signature[64] - 27, int.from_bytes(signature[:32]), int.from_bytes(signature[32:64])]
    return _DYNAMIC_FEE_TYPE + bytes(rlp.encode(fields + parts))


def read_log(log: Mapping[str, Any]) -> Log:
    return Log(log["address"].lower(), [_as_bytes(topic) for topic in log["topics"]], _as_bytes(log["data"]))


def _as_bytes(value: str | bytes) -> bytes:
    return from_hex(value) if isinstance(value, str) else bytes(value)
