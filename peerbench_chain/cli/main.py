"""Gathers the commands, and turns failures into a sentence and an exit status."""

import importlib
import pkgutil
import sys

import typer

from peerbench_chain.cli import commands
from peerbench_chain.cli.output import complain
from peerbench_chain.protocol.errors import InputError, RunError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Staked, audited AI benchmarking on a local or live chain.",
        epilog="Example: pbchain demo",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=found.name)
        else:
            app.command(found.name)(module.command)
    return app


def main(arguments: list[str] | None = None) -> None:
    try:
        build_app()(arguments, prog_name="pbchain")
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    except (RunError, OSError) as error:
        complain(str(error))
        sys.exit(1)
