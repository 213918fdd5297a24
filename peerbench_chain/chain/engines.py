"""Picks an engine by the name that users give."""

import importlib.util
import logging

from peerbench_chain.chain.engine import Engine
from peerbench_chain.protocol.errors import InputError
from peerbench_chain.protocol.text import suggest

TESTER, REVM = "eth-tester", "revm"


def has_revm() -> bool:
    return importlib.util.find_spec("pyrevm") is not None


def is_node(name: str) -> bool:
    return "://" in name


def usable_engine(name: str) -> str:
    """`name`, or eth-tester where pyrevm has no build for this platform."""
    if name not in (TESTER, REVM) and not is_node(name):
        raise InputError(f"There is no engine '{name}'. {suggest(name, [TESTER, REVM])} Or give a node's URL.")
    if name == REVM and not has_revm():
        logging.getLogger(__name__).warning("pyrevm is not installed, so this runs on eth-tester, far slower.")
        return TESTER
    return name


def open_engine(name: str) -> Engine:
    name = usable_engine(name)
    if is_node(name):
        from peerbench_chain.chain.node import Node
        from peerbench_chain.chain.rpc import AnvilEngine

        return AnvilEngine(Node(name))
    if name == REVM:
        from peerbench_chain.chain.revm import RevmEngine

        return RevmEngine()
    from peerbench_chain.chain.tester import TesterEngine

    return TesterEngine()
