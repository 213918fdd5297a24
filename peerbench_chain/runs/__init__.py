"""Internal. The run folder: writing, reading, verifying and explaining it."""
