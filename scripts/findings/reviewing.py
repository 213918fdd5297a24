"""The experiments on whether reading pays in edition 2."""

from scripts.findings.cells import ether, table
from scripts.findings.defences import composite_gain, field
from scripts.findings.studies import Lab, Row

_WAYS: dict[str, Row] = {
    "approves unread": {"diligence": 0},
    "reads half of its sets": {"diligence": 0.5},
    "only re-grades": {"checks": "regrade"},
    "skips the re-runs": {"checks": "no_rerun"},
    "skips the keys": {"checks": "no_keys"},
    "checks only the keys that at most one model gave": {"checks": "fewer_keys"},
    "makes every check, but always marks 100": {"checks": "no_marks"},
}


def shirking(lab: Lab) -> dict[str, str]:
    fields = {"honest": field(lab, 1), "lazy": field(lab, 1).set({"validators.honest.strategy": "lazy_reviewer"})}
    rows = (
        [words, *(composite_gain(lab, f"shirk-{name}-{place}", one, keys) for name, one in fields.items())]
        for place, (words, keys) in enumerate(_WAYS.items())
    )
    return {"shirking": table(["the reviewer", "its gain among honest reviewers", "among lazy ones"], rows)}


def imitation(lab: Lab) -> dict[str, str]:
    mixes = lab.equilibrium("imitation", field(lab, 3), ("honest", "lazy_reviewer"), 110)["mixes"]
    rows = []
    for mix in (one for one in mixes if one["counts"][1] in (0, 1, 5, 9, 10)):
        payoffs = {one["strategy"]: ether(one["payoff"]) for one in mix["payoffs"]}
        ends = " or ".join(f"{end[1]} lazy" for end in mix["imitation_ends"])
        rows.append(
            [mix["counts"][1], payoffs.get("honest", ""), payoffs.get("lazy_reviewer", ""), mix["stability"], ends]
        )
    headers = ["lazy reviewers", "honest payoff", "lazy payoff", "the mix is", "imitation ends at"]
    return {"imitation": table(headers, rows)}
