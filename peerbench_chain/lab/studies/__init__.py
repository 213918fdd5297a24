"""Many runs at once: sweeps over settings, and the search for the best cheat."""
