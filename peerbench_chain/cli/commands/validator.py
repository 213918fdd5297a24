"""`pbchain validator`"""

from typing import Annotated

import typer

from peerbench_chain.cli.connection import (
    Connection,
    CredentialFile,
    OperatorSettings,
    Poll,
    UntilRound,
    connected,
    group,
)
from peerbench_chain.cli.output import say

app = group("Stake, do a validator's duties, and leave.", "validator run alice.toml --keystore alice.json")


@app.command()
@connected
def register(
    connection: Connection,
    credential: CredentialFile,
    stake: Annotated[float | None, typer.Option(metavar="ETHER", min=0, help="[default: min_stake]")] = None,
) -> None:
    """Register with a credential and a stake.

    Example: pbchain validator register alice.credential --stake 10
    """
    from peerbench_chain.live import actions
    from peerbench_chain.protocol.vocabulary import Role

    say(actions.register(connection.open(), credential, Role.VALIDATOR, stake))


@app.command("top-up")
@connected
def top_up(
    connection: Connection, to: Annotated[float, typer.Option(metavar="ETHER", min=0, help="The stake to reach.")]
) -> None:
    """Raise the stake to an amount.

    Example: pbchain validator top-up --to 12
    """
    from peerbench_chain.live import actions

    say(actions.top_up(connection.open(), to))


@app.command()
@connected
def run(connection: Connection, settings: OperatorSettings, until_round: UntilRound = None, poll: Poll = 2) -> None:
    """Do every duty unattended. It can be stopped and started again at any moment.

    Example: pbchain validator run alice.toml --keystore alice.json
    """
    from peerbench_chain.live.operators import read_operator_file
    from peerbench_chain.live.services import run_validator

    own = read_operator_file(settings)
    run_validator(connection.wait_and_open(poll), settings, own, until_round, poll)


@app.command("exit")
@connected
def leave(connection: Connection) -> None:
    """Ask to exit, and complete it once every round that you sat in is settled.

    Example: pbchain validator exit
    """
    from peerbench_chain.live import actions

    say(actions.leave(connection.open()))


@app.command()
@connected
def withdraw(connection: Connection) -> None:
    """Take all your credit: rewards, bonds, refunds, and stake after an exit.

    Example: pbchain validator withdraw
    """
    from peerbench_chain.live import actions

    say(actions.withdraw(connection.open()))
