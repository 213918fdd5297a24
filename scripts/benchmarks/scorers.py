"""Shows that grading time is linear in an answer's length, on answers built to make patterns backtrack.

python -m scripts.benchmarks.scorers
"""

from functools import partial
from itertools import product

from peerbench_chain import Item
from peerbench_chain.evaluation.scorers import SCORER_NAMES, get_scorer
from scripts.benchmarks.timing import best_seconds

PIECES = (
    *(
        "1",
        "1,",
        "1 ",
        "1/",
        "1.",
        "-",
        " ",
        "\n",
        "*",
        "(",
        "\\frac{",
        "\\boxed{",
        "\\text{",
        "<<",
        "<think>",
        '"answer": "',
    ),
    *("answer is ", "Answer: ", "A or ", "(A) ", "a\u0301", "1 or ", "\\", "####", "**1** ", "not 1 "),
)
SHORT = 20_000


def main() -> None:
    item = Item("1", "?", "1", ("red", "green"))
    for name in SCORER_NAMES:
        ratios = {}
        for lead, piece in product(("", "Answer: "), PIECES):
            jobs = (
                partial(get_scorer(name).grade, item, lead + piece * (size // len(piece)))
                for size in (SHORT, 10 * SHORT)
            )
            short, long = best_seconds(*jobs, repeats=3)
            ratios[lead + piece] = long / short
        worst = max(ratios, key=ratios.__getitem__)
        print(f"{name}: 10x the length takes at most {ratios[worst]:.1f}x the time (on {worst!r})")


if __name__ == "__main__":
    main()
