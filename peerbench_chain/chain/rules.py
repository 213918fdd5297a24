"""Loads a slashing rule, and checks it against the rule interface before anything is deployed."""

import tomllib
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from peerbench_chain.chain import abi
from peerbench_chain.chain.compiler import Artifact, bundled, compile_file
from peerbench_chain.protocol.bundled import CONTRACTS
from peerbench_chain.protocol.errors import InputError
from peerbench_chain.protocol.text import suggest

_DECIMAL_SCALE = 10**10
_MEND = "`pbchain new rule NAME` writes a rule to start from."


class Rule(NamedTuple):
    """A compiled rule with a value for each parameter."""

    name: str
    params: dict[str, Any]
    creation_code: bytes


def bundled_rules() -> list[str]:
    return sorted(path.stem for path in (CONTRACTS / "rules").glob("*.vy"))


def parameter_names(rule: str) -> list[str]:
    return [part["name"] for part in _constructor_inputs(_find(rule))]


def load_rule(rule: str, params: Mapping[str, Any]) -> Rule:
    """`rule` is a bundled rule's name or the path of a .vy file."""
    name, artifact = Path(rule).stem, _find(rule)
    inputs = _constructor_inputs(artifact)
    names = [part["name"] for part in inputs]
    for key in params:
        if key not in names:
            raise InputError(f"The rule {name} has no parameter '{key}'. {suggest(key, names)}")
    values = {**_defaults(rule, artifact), **params}
    if missing := [key for key in names if key not in values]:
        raise InputError(
            f"The rule {name} needs a value for {', '.join(missing)}. "
            f"Give it as rule_params.{missing[0]}, in the scenario or with --set."
        )
    arguments = [_argument(name, part, values[part["name"]]) for part in inputs]
    return Rule(name, {key: values[key] for key in names}, artifact.bytecode + abi.struct(inputs).encode(arguments))


def _find(rule: str) -> Artifact:
    if rule in bundled_rules():
        return bundled(f"rules/{rule}")
    if not rule.endswith(".vy"):
        raise InputError(f"There is no rule '{rule}'. {suggest(rule, bundled_rules())} Or name a .vy file.")
    if not Path(rule).is_file():
        raise InputError(f"The rule file {rule} does not exist. {_MEND}")
    artifact = compile_file(Path(rule))
    _check_interface(rule, artifact)
    return artifact


def _constructor_inputs(artifact: Artifact) -> list[abi.Spec]:
    return next((entry["inputs"] for entry in artifact.abi if entry["type"] == "constructor"), [])


def _defaults(rule: str, artifact: Artifact) -> dict[str, Any]:
    try:
        table: dict[str, Any] = tomllib.loads(f"all = {{{artifact.custom.get('defaults', '')}}}")["all"]
    except tomllib.TOMLDecodeError:
        raise InputError(f"{rule}: write @custom:defaults as `name = 1, other = 2`.") from None
    return table


def _argument(rule: str, part: abi.Spec, value: Any) -> Any:
    from eth_abi.abi import is_encodable

    kind, given = abi.type_name(part), value
    if part.get("internalType") == "decimal" and type(value) in (int, float):
        value = round(value * _DECIMAL_SCALE)
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    if not is_encodable(kind, value):
        raise InputError(f"rule_params.{part['name']} is {given!r}, but the rule {rule} takes a {kind}.")
    return value


def _check_interface(rule: str, artifact: Artifact) -> None:
    found, wanted = _functions(artifact), _functions(bundled("rules/none"))
    if "assess" not in found:
        raise InputError(f"{rule} lacks the external view function `assess(c: Case) -> Penalty`. {_MEND}")
    if "RULE_VERSION" not in found:
        raise InputError(f"{rule} lacks `RULE_VERSION: public(constant(uint256)) = 1`. Add that line.")
    if found["assess"]["stateMutability"] not in ("view", "pure"):
        raise InputError(f"{rule}: `assess` may change nothing. Mark it @view.")
    for side, struct in (("inputs", "Case"), ("outputs", "Penalty")):
        parts = found["assess"][side]
        if [part["type"] for part in parts] != ["tuple"]:
            raise InputError(f"{rule}: `assess` must take one Case and return one Penalty. {_MEND}")
        pairs = zip_longest(_fields(parts[0]), _fields(wanted["assess"][side][0]), fillvalue="nothing")
        for place, (field, expected) in enumerate(pairs, 1):
            if field != expected:
                raise InputError(f"{rule}: field {place} of {struct} must be {expected}, not {field}. {_MEND}")


def _functions(artifact: Artifact) -> dict[str, abi.Spec]:
    return {entry["name"]: entry for entry in artifact.abi if entry["type"] == "function"}


def _fields(struct: abi.Spec) -> list[str]:
    return [f"`{part['name']}: {part['type']}`" for part in struct["components"]]
