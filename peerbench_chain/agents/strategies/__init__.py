"""How validators behave: honestly, or with one decision changed."""
