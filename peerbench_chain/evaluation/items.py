"""One question of a test set."""

from typing import NamedTuple


class Item(NamedTuple):
    """A question and its key. `target` is None in a subjective stream, and a letter where there are choices."""

    id: str
    input: str
    target: str | None
    choices: tuple[str, ...] = ()
    category: str | None = None
