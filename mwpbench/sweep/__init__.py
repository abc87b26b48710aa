"""From a grid to a plan to Submitit jobs, and the state of a sweep's folder."""
