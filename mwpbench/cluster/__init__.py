"""Sweeps on SLURM: profiles, submitting, what a job does, and what became of it."""
