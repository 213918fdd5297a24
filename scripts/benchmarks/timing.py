"""How the benchmarks time things."""

import time
from collections.abc import Callable


def best_seconds(*jobs: Callable[[], object], repeats: int = 1) -> list[float]:
    """Each job's best time. The jobs take turns, so that a busy spell on the machine slows them all."""
    turns = [[_seconds(job) for job in jobs] for _ in range(repeats)]
    return [min(times) for times in zip(*turns, strict=True)]


def _seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began
