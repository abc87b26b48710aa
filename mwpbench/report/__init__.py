"""From run records, and nothing else, to leaderboards."""
