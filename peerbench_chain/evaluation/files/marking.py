"""Grades a file of answers against a test set."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from peerbench_chain.evaluation.files.answers import load_answers
from peerbench_chain.evaluation.files.checks import check_items
from peerbench_chain.evaluation.files.text import listed, quoted
from peerbench_chain.evaluation.items import Item
from peerbench_chain.evaluation.scorers import Grade, Scorer
from peerbench_chain.protocol.errors import InputError


class Marking(NamedTuple):
    """A grade for each item, in order. An item with no answer scores 0."""

    grades: list[Grade]
    warnings: list[str]


def mark_answers(items: Sequence[Item], answers_path: Path | str, scorer: Scorer) -> Marking:
    if all(scorer.read_target(item) is None for item in items):
        example = "it has none" if items[0].target is None else f"the first is {quoted(items[0].target)}"
        raise InputError(
            f"The {scorer.name} scorer can read none of the test set's targets ({example}). "
            "Choose another --scorer, or name the targets with --target-field."
        )
    answers = load_answers(answers_path)
    ids = {item.id for item in items}
    unanswered = [quoted(item.id) for item in items if item.id not in answers]
    unknown = [quoted(item_id) for item_id in answers if item_id not in ids]
    if len(unanswered) == len(items):
        raise InputError(
            f"No id in {answers_path} (the first is {unknown[0]}) is an item's (the first is {unanswered[0]}). "
            "Use the ids that `pbchain check` shows, or name the items' ids with --id-field."
        )
    warnings = check_items(items, scorer)
    if unanswered:
        warnings.append(f"Items with no answer in {answers_path}, which score 0: {listed(unanswered)}.")
    if unknown:
        warnings.append(f"Answers in {answers_path} to no item, which are ignored: {listed(unknown)}.")
    return Marking([scorer.grade(item, answers.get(item.id, "")) for item in items], warnings)
