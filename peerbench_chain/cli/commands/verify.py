"""`pbchain verify`"""

from dataclasses import asdict

from peerbench_chain.cli import options
from peerbench_chain.cli.output import print_json, progress, say
from peerbench_chain.protocol.errors import RunError


def command(run: options.RunFolder, as_json: options.Json = False) -> None:
    """Replay a run's transactions, and check its events, samples, bundles and scores.

    Example: pbchain verify pbchain-runs/demo-1
    """
    from peerbench_chain.runs.verify import verify

    with progress("Transactions replayed") as update:
        found = verify(run, update)
    if as_json:
        print_json({"ok": not found.failures, **asdict(found)})
    else:
        for line in found.notes:
            say(line)
    if found.failures:
        raise RunError("\n".join([f"{run} does not verify.", *found.failures]))
    if not as_json:
        say(f"Verified: {found.transactions:,} transactions, {found.events:,} events and {found.sets:,} sets.")
