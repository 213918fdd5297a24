"""Internal. Long-running programs, and the services that they talk to."""
