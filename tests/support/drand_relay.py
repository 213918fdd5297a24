"""A drand network whose secret is public, and a relay for it on loopback."""

import re
import time
from contextlib import contextmanager
from functools import cache

from py_ecc.bls.g2_primitives import G1_to_pubkey, G2_to_signature
from py_ecc.optimized_bls12_381 import G2, multiply

from peerbench_chain.protocol.drand import SCHEME, Network, message_point
from peerbench_chain.protocol.hashing import sha256
from tests.support.loopback import serving

SECRET = 0x7E57_7E57_7E57_7E57
INFO = {
    "public_key": G2_to_signature(multiply(G2, SECRET)).hex(),
    "period": 3,
    "genesis_time": 1_700_000_000,
    "hash": sha256(b"test network").hex(),
    "schemeID": SCHEME,
}
NETWORK = Network.from_info(INFO)


@cache
def signature_of(pulse):
    return G1_to_pubkey(multiply(message_point(pulse), SECRET))


def pulse_document(pulse):
    signature = signature_of(pulse)
    return {"round": pulse, "randomness": sha256(signature).hex(), "signature": signature.hex()}


@contextmanager
def drand_relay(now=time.time):
    """Yields a relay's URL. It withholds pulses later than `now()`: pass the chain's clock if that runs ahead."""

    def respond(path, _headers, _body):
        if path == f"/{INFO['hash']}/info":
            return 200, INFO
        asked = re.fullmatch(rf"/{INFO['hash']}/public/(\d+)", path)
        if asked and NETWORK.time_of(int(asked[1])) <= now():
            return 200, pulse_document(int(asked[1]))
        return 404, b""

    with serving(respond) as url:
        yield url
