"""The points of a study: every combination of the varied keys."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from peerbench_chain.evaluation.files.keys import read_variation, split_key
from peerbench_chain.protocol.errors import InputError

MAX_POINTS = 10_000

Point = dict[str, Any]


def read_grid(variations: Sequence[str]) -> list[Point]:
    axes = [read_variation(text) for text in variations]
    keys = [tuple(split_key(key)) for axis in axes for key in axis[0]]
    if len(set(keys)) < len(keys):
        raise InputError("A key is varied twice. List all its values after one --vary.")
    if ("seed",) in keys:
        raise InputError("Seeds are not varied with --vary. Use --seeds for their number and --seed for the first.")
    if (size := math.prod(map(len, axes))) > MAX_POINTS:
        raise InputError(f"The grid has {size:,} points, over the limit of {MAX_POINTS:,}. Vary fewer values.")
    return [{key: value for part in parts for key, value in part.items()} for parts in product(*axes)]
