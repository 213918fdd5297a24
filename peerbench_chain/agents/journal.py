"""Where an agent keeps what it must not lose between committing to it and opening it."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

Value = TypeVar("Value")


class Journal(Protocol):
    def keep(self, round: int, key: str, kind: type[Value], make: Callable[[], Value]) -> Value:
        """What was kept under this key; or else what `make` gives, kept safe before it is returned."""
        ...

    def find(self, round: int, key: str, kind: type[Value]) -> Value | None: ...


class MemoryJournal:
    """For simulation. It holds one round at a time, since nothing is owed on a settled one."""

    def __init__(self) -> None:
        self._round = 0
        self._kept: dict[str, Any] = {}

    def keep(self, round: int, key: str, kind: type[Value], make: Callable[[], Value]) -> Value:
        if round != self._round:
            self._round, self._kept = round, {}
        if key not in self._kept:
            self._kept[key] = make()
        value: Value = self._kept[key]
        return value

    def find(self, round: int, key: str, kind: type[Value]) -> Value | None:
        return self._kept.get(key) if round == self._round else None
