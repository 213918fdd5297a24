"""Compiles Vyper, and keeps the results until a source that went into them changes."""

import json
import os
import re
import threading
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from peerbench_chain.protocol import limits
from peerbench_chain.protocol.bundled import CONTRACTS
from peerbench_chain.protocol.errors import InputError
from peerbench_chain.protocol.hashing import from_hex, sha256

_CACHE_KIND = "vyper-0.4.3-1"
_MAX_SOURCE_BYTES = 2**20
# The compiler keeps global state, and a Dask worker may have several threads.
_COMPILING = threading.Lock()


class Artifact(NamedTuple):
    """`sources` maps each file that was read to its hash. `custom` holds the `@custom:` NatSpec tags."""

    abi: list[dict[str, Any]]
    bytecode_hex: str
    runtime_size: int
    sources: dict[str, str]
    custom: dict[str, str]

    @property
    def bytecode(self) -> bytes:
        return from_hex(self.bytecode_hex)

    @property
    def code_hash(self) -> str:
        return sha256(self.bytecode).hex()


@cache
def bundled(name: str) -> Artifact:
    """A contract that ships with the package, by its path under contracts/ without the suffix."""
    return compile_file(CONTRACTS / f"{name}.vy")


def compile_file(path: Path) -> Artifact:
    path = path.resolve()
    entry = user_cache_path("peerbench-chain") / _CACHE_KIND / f"{sha256(bytes(path)).hex()}.json"
    with suppress(OSError, ValueError, TypeError):
        known = Artifact(**json.loads(entry.read_bytes()))
        if all(_hash_of(Path(source)) == digest for source, digest in known.sources.items()):
            return known
    with _COMPILING:
        artifact = _compile(path)
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        draft = entry.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
        draft.write_text(json.dumps(artifact._asdict()))
        draft.replace(entry)
    return artifact


def _compile(path: Path) -> Artifact:
    from vyper.compiler import outputs_from_compiler_data
    from vyper.compiler.input_bundle import FileInput, FilesystemInputBundle
    from vyper.compiler.phases import CompilerData
    from vyper.exceptions import ParserException, VyperException, VyperInternalException

    if path.stat().st_size > _MAX_SOURCE_BYTES:
        raise InputError(f"{path} is larger than the limit of {_MAX_SOURCE_BYTES:,} bytes for a contract.")
    sources = {str(path): _hash_of(path)}
    try:
        text = path.read_text(encoding="utf-8-sig")
        data = CompilerData(FileInput(0, path, path, text), FilesystemInputBundle([CONTRACTS, path.parent]))
        with warnings.catch_warnings(action="ignore"):
            output = outputs_from_compiler_data(data, ["abi", "bytecode", "bytecode_runtime", "devdoc"])
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (VyperException, VyperInternalException, ParserException, SyntaxError, ValueError) as error:
        line = re.search(r"\bline (\d+)", str(error))
        place = f"{path}:{line[1]}" if line and "contract" not in str(error) else path
        raise InputError(f"{place} does not compile. {type(error).__name__}: {str(error).rstrip()}") from None

    for source in data.resolved_imports.compiler_inputs:
        if not source.from_builtin:
            sources[str(source.resolved_path)] = _hash_of(Path(source.resolved_path))
    size = len(from_hex(output["bytecode_runtime"]))
    if size > limits.MAX_CODE_BYTES:
        raise InputError(f"{path} compiles to {size:,} bytes, over the limit of {limits.MAX_CODE_BYTES:,}.")
    tags = {key[7:]: text for key, text in output["devdoc"].items() if key.startswith("custom:")}
    return Artifact(output["abi"], output["bytecode"], size, sources, tags)


def _hash_of(path: Path) -> str:
    return sha256(path.read_bytes()).hex()
