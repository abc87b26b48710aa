"""The functions behind the commands. `mwpbench` exports the public ones."""
