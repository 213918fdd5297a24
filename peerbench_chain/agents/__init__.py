"""Internal. The participants. The same code plays in simulation and on a live chain."""
