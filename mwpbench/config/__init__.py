"""From Hydra configs and `key=value` overrides to the settings of a run."""
