"""`pbchain report`"""

from pathlib import Path
from typing import Annotated

import typer

from peerbench_chain.cli.output import say, warn


def command(
    folder: Annotated[Path, typer.Argument(metavar="RUN|STUDY", help="A run folder, or one from sweep or attack.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="[default: report.html in that folder]")] = None,
) -> None:
    """Write a report: one HTML file that works offline.

    Example: pbchain report pbchain-runs/demo-1
    """
    from peerbench_chain.report.pages import write_report

    path, warnings = write_report(folder, out)
    for warning in warnings:
        warn(warning)
    say(str(path))
