"""Editions. Each is only a table of defaults for the terms, so every defence keeps a key of its own."""

from typing import Annotated, Any

from pydantic import Field, model_validator

from peerbench_chain.protocol.settings import MOST_ETHER, Settings
from peerbench_chain.protocol.terms import Terms

NEWEST_EDITION = 2
EDITION_1_NOTE = "This is edition 1, whose defences are off by default. For those of edition 2, set edition = 2."

# Enough for a provider to match the least stakes of ten authors whom it frames at once, with a fifth to spare.
_STAKES_IN_A_PROVIDER_BOND = 12
_EDITION_2 = {
    "reviewers_per_set": 5,
    "board_method": "robust",
    "bond_share": 0.025,
    **dict.fromkeys(("bias_test", "decoys", "worst_mark", "contests", "check_keys", "containment"), True),
}


class Editioned(Settings):
    """A scenario or a charter. Its `edition` fills in the keys that its `protocol` table leaves out."""

    edition: Annotated[int, Field(ge=1, le=NEWEST_EDITION)] = 1
    protocol: Terms = Terms()

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, table: Any) -> Any:
        written = table.get("protocol", {}) if isinstance(table, dict) else None
        if not isinstance(written, dict):
            return table
        edition = table.get("edition", 1)
        if written.get("edition", edition) != edition:
            raise ValueError("edition belongs at the top of the file, not in [protocol]. Move it")
        if edition != NEWEST_EDITION:
            return table
        stake = written.get("min_stake", Terms().min_stake)
        bond = min(_STAKES_IN_A_PROVIDER_BOND * stake, MOST_ETHER) if type(stake) in (int, float) and stake > 0 else 0
        return table | {"protocol": _EDITION_2 | {"edition": edition, "provider_bond": bond} | written}
