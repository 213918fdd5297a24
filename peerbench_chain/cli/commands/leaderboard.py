"""`pbchain leaderboard`"""

from typing import Annotated

import typer

from peerbench_chain.cli import options
from peerbench_chain.cli.output import print_json, warn
from peerbench_chain.cli.tables import print_board, print_csv, print_records
from peerbench_chain.protocol.errors import InputError

_COLUMNS = ("rank", "model", "score", "low", "high", "percentile", "items", "coverage")


def command(
    run: options.RunFolder,
    stream: Annotated[str | None, typer.Option(metavar="S", help="One stream alone.")] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="equated or paper.")] = "equated",
    min_reputation: Annotated[
        float, typer.Option(metavar="X", help="Leave out authors whose quality reputation is lower.")
    ] = 0,
    half_life: Annotated[
        float | None, typer.Option(metavar="ROUNDS", help="The age at which a set counts half.")
    ] = None,
    round: Annotated[int | None, typer.Option(metavar="N", help="The board as it stood after this round.")] = None,
    validators: Annotated[
        bool, typer.Option("--validators", help="Rank validators, as authors and as reviewers, instead.")
    ] = False,
    as_json: options.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Fold a run's events into the leaderboard. Only events.jsonl is read.

    Example: pbchain leaderboard pbchain-runs/demo-1 --min-reputation 0.6 --half-life 4
    """
    from peerbench_chain.boards.leaderboard import BoardOptions, leaderboard
    from peerbench_chain.boards.standings import standings
    from peerbench_chain.runs.folder import read_history

    if as_json and as_csv:
        raise InputError("Give --json or --csv, not both.")
    history = read_history(run)
    rows, warnings = leaderboard(history, BoardOptions(stream, method, min_reputation, half_life, round))
    for warning in warnings:
        warn(warning)
    tables = standings(history, round) if validators else {}
    if as_json:
        print_json(tables or {"leaderboard": rows})
    elif validators and as_csv:
        records = [{"role": role.removesuffix("s"), **row} for role, own in tables.items() for row in own]
        keys = list(dict.fromkeys(key for record in records for key in record))
        print_csv(keys, ([record.get(key) for key in keys] for record in records))
    elif validators:
        for role, own in tables.items():
            print_records(role.capitalize(), own, hidden=["address"])
    elif as_csv:
        streams = list(dict.fromkeys(name for row in rows for name in row["streams"]))
        scores = ([row["streams"].get(name, {}).get("score") for name in streams] for row in rows)
        print_csv(
            [*_COLUMNS, *(f"{name} score" for name in streams)],
            ([*map(row.get, _COLUMNS), *own] for row, own in zip(rows, scores, strict=True)),
        )
    else:
        print_board(rows)
