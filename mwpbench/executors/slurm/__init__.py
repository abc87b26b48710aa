"""The SLURM executor: profiles, job arrays, and what became of the jobs."""
