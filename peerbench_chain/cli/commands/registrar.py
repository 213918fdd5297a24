"""`pbchain registrar`"""

from pathlib import Path
from typing import Annotated

import typer

from peerbench_chain.cli.connection import Connection, connected, group
from peerbench_chain.cli.output import say

app = group("Vouch for identities.", "registrar issue alice.json --name alice --identity ID --out alice.credential")


@app.command()
@connected
def issue(
    connection: Connection,
    account: Annotated[str, typer.Argument(metavar="ADDRESS", help="Or the path of its keystore.")],
    name: Annotated[str, typer.Option(help="The public name.")],
    identity: Annotated[
        str, typer.Option(help="What you checked, such as an e-mail address. Only a keyed hash is published.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The credential to write.")],
    provider: Annotated[bool, typer.Option("--provider", help="For a provider, not a validator.")] = False,
) -> None:
    """Sign a credential that binds an address to an identity.

    Example: pbchain registrar issue 0x... --name alice --identity alice@example.org --out alice.credential
    """
    from peerbench_chain.live.actions import issue_credential
    from peerbench_chain.live.keystores import read_address
    from peerbench_chain.protocol.vocabulary import Role

    role, address = Role.PROVIDER if provider else Role.VALIDATOR, read_address(account)
    say(issue_credential(connection.open(), address, identity, role, name, out))
