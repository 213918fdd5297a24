"""Staked, audited AI benchmarking on Vyper contracts."""
