"""Internal. Test sets, scorers, model endpoints and the store. Knows nothing of chains."""
