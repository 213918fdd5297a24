"""`pbchain key`"""

from pathlib import Path
from typing import Annotated

import typer

from peerbench_chain.cli.connection import PasswordFile, Rpc, group
from peerbench_chain.cli.output import say

app = group("Make and fund keystores.", "key new alice.json")

Keystores = Annotated[list[Path], typer.Argument(metavar="KEYSTORE...")]


@app.command()
def new(keystores: Keystores, password_file: PasswordFile = None) -> None:
    """Write new keys as eth-account keystores, and print their addresses.

    Example: pbchain key new alice.json bob.json
    """
    from peerbench_chain.live.keystores import create

    for path in keystores:
        say(create(path, password_file).address)


@app.command()
def fund(keystores: Keystores, rpc: Rpc) -> None:
    """Give accounts ether on anvil.

    Example: pbchain key fund alice.json --rpc http://127.0.0.1:8545
    """
    from peerbench_chain.chain.node import Node
    from peerbench_chain.chain.rpc import RpcEngine
    from peerbench_chain.live.keystores import read_address

    engine = RpcEngine(Node(rpc))
    for address in map(read_address, map(str, keystores)):
        engine.fund(address)
        say(f"Funded {address}.")
