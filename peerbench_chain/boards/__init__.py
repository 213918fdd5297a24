"""Internal. Pure folds of events: history, leaderboard, standings and critique ratings."""
