"""Making leaderboards and analyses from the records of runs, and from nothing else."""
