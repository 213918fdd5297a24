"""Internal. The compiler, the engines and typed clients for the contracts."""
