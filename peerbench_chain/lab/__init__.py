"""Internal. Scenarios, the simulator, payoffs, sweeps and the attack search."""
