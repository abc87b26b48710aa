# One V100 a job. docs/cluster.md explains the keys; any Submitit option may stand among them.
gres: gpu:v100:1
time: 720  # minutes; a longer run saves a checkpoint and is requeued
signal_delay_s: 120
array_parallelism: 64
runs_per_job: 1  # more share the GPU
gb_per_run: 6
