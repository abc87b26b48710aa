"""Running a graph of tasks on this machine or on SLURM, and finding out how it stands."""
