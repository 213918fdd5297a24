"""Runs the lab's experiments and writes docs/findings.md.

python -m scripts.findings SHARED_DIR [--work DIR] [--only EXPERIMENT ...]

Finished runs and tables are kept in DIR, so it can be stopped and started again. Empty DIR when the code changes.
"""

import argparse
import json
from pathlib import Path

from scripts.findings import convictions, defences, framing, reviewing, rules
from scripts.findings.studies import Lab

ROOT = Path(__file__).resolve().parents[2]
EXPERIMENTS = {
    one.__name__: one
    for one in (
        *(defences.price_of_the_board, defences.searched_board, defences.best_deviations),
        *(defences.ablation, framing.framing, defences.scripted_cheats),
        *(reviewing.shirking, reviewing.imitation, convictions.of_cheats, convictions.of_honest_authors),
        *(rules.detection, rules.lone_deviations, rules.laziness, rules.cartels, rules.outages, rules.critique_games),
    )
}


def write_page(tables: dict[str, str]) -> None:
    template = Path(__file__).with_name("page.md").read_text(encoding="utf-8")
    (ROOT / "docs" / "findings.md").write_text(template.format(**tables), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--work", type=Path, default=ROOT / "pbchain-runs" / "findings")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS, metavar="EXPERIMENT")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    lab, files = Lab(given.work, given.shared.resolve()), {name: given.work / f"{name}.json" for name in EXPERIMENTS}
    for name in (one for one in given.only if not files[one].exists()):
        tables = EXPERIMENTS[name](lab)
        files[name].write_text(json.dumps(tables))
        print(*tables.values(), sep="\n\n", end="\n\n", flush=True)
    if all(file.exists() for file in files.values()):
        write_page({name: text for file in files.values() for name, text in json.loads(file.read_bytes()).items()})


if __name__ == "__main__":
    main()
