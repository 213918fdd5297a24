"""Which field of a record holds which part of an item or answer."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from peerbench_chain.evaluation.files.records import Record, field_key, is_blank
from peerbench_chain.evaluation.files.text import listed, quoted
from peerbench_chain.protocol.errors import InputError
from peerbench_chain.protocol.text import suggest


class FieldNames(NamedTuple):
    """The user's names for a test set's fields. Those left as None are recognised where that is safe.

    `input` and `choices` may list several fields, with commas between them. `target_format` says how a
    target names a choice: letter, text, index0 or index1.
    """

    id: str | None = None
    input: str | None = None
    target: str | None = None
    choices: str | None = None
    category: str | None = None
    target_format: str | None = None


class Vocabulary(NamedTuple):
    """The usual names of one field. The first tier that a file uses is read, and the rest are ignored."""

    tiers: tuple[str, ...]

    def among(self, keys: Collection[str]) -> list[str]:
        for tier in self.tiers:
            if names := [name for name in tier.split() if field_key(name) in keys]:
                return names
        return []


ID = Vocabulary(("id", "item_id", "question_id qid", "task_id problem_id sample_id prompt_id", "uid unique_id did"))
INPUT = Vocabulary(("input inputs question prompt problem query instruction question_text", "turns messages", "q"))
TARGET = Vocabulary(
    (
        "answer_key",
        "target targets answer answers ideal correct_answer final_answer expected_answer expected_output "
        "ground_truth gold gold_answer correct_option",
        "expected reference_answer answer_index answer_idx",
        "label",
        "solution correct key",
        "reference",
    )
)
CHOICES = Vocabulary(("choices options answer_choices endings",))
CATEGORY = Vocabulary(("category", "subject", "topic", "domain"))
OUTPUT = Vocabulary(("output", "response completion model_output model_outputs generated_text", "prediction", "answer"))


class Columns:
    """The fields that a file's records have between them."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.path = records[0].path
        self.keys = dict.fromkeys(key for record in records for key in record.fields)

    def named(self, names: str) -> list[str]:
        """The fields that the user named, all of which must exist."""
        parts = [names] if field_key(names) in self.keys else [name.strip() for name in names.split(",")]
        for name in parts:
            if field_key(name) not in self.keys and all(record.get(name) is None for record in self.records):
                raise InputError(f"{self.path} has no field {quoted(name)}. {suggest(name, self.keys)}")
        return parts

    def choose(self, vocabulary: Vocabulary, given: str | None = None) -> list[str]:
        return self.named(given) if given else vocabulary.among(self.keys)

    def require(self, vocabulary: Vocabulary, what: str, mend: str) -> list[str]:
        if names := vocabulary.among(self.keys):
            return names
        found = listed([quoted(key) for key in self.keys]) or "none"
        raise InputError(f"{self.path} has no field that holds {what} (its fields: {found}). {mend}")


def sole_value(record: Record, names: Sequence[str], mend: str) -> tuple[str, Any]:
    """The name and value of the one field of these that is filled in. Several must agree."""
    filled = [(name, value) for name in names if not is_blank(value := record.get(name))]
    for name, value in filled[1:]:
        if value != filled[0][1]:
            raise record.error(f"{quoted(filled[0][0])} and {quoted(name)} differ, and either could be meant. {mend}")
    return filled[0] if filled else ("", None)


def sole_text(record: Record, names: Sequence[str], mend: str) -> str:
    return record.text(*sole_value(record, names, mend)).strip()
