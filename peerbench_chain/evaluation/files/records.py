"""The rows of a CSV, JSON or JSON Lines file in one shape."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from peerbench_chain.evaluation.files.text import quoted
from peerbench_chain.protocol.errors import InputError

_SEPARATORS = re.compile(r"[\s_\-\ufeff\u200b]+")


class Number(str):
    """A JSON number as it was written, so that 1.10 and long integers lose nothing."""

    __slots__ = ()


class Record(NamedTuple):
    """`place` is such as 'line 3', and the keys of `fields` have been through `field_key`."""

    path: str
    place: str
    fields: dict[str, Any]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, {self.place}: {problem}")

    def get(self, name: str) -> Any:
        """A field's value, or None. A dotted name reaches into objects."""
        key = field_key(name)
        if key in self.fields or "." not in key:
            return self.fields.get(key)
        value: Any = self.fields
        for part in key.split("."):
            value = {field_key(k): v for k, v in value.items()}.get(part) if isinstance(value, dict) else None
        return value

    def text(self, name: str, value: Any) -> str:
        """A single value as text. Null is empty."""
        if isinstance(value, list | dict):
            kind = "a list" if isinstance(value, list) else "an object"
            raise self.error(f"{quoted(name)} holds {kind} where text is needed. Put the text there itself.")
        if isinstance(value, bool):
            return str(value).lower()
        return "" if value is None else str(value)


@lru_cache(maxsize=1024)
def field_key(name: str) -> str:
    """What 'Question ID', 'question_id' and 'questionId' have in common."""
    return _SEPARATORS.sub("", name).casefold()


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})
