"""The critique game as a reader sees it: episodes folded from events, and the ratings fitted to them."""
