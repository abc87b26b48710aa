# No GPU. docs/cluster.md explains the keys; any Submitit option may stand among them.
time: 720  # minutes; a longer run saves a checkpoint and is requeued
signal_delay_s: 120
array_parallelism: 256
gb_per_run: 8
