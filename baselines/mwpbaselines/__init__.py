"""The solvers that come with mwpbench. It finds them as it does any plug-in, through `conf/`."""
