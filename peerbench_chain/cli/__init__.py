"""Internal. The `pbchain` command."""
