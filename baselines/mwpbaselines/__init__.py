"""The solvers that come with mwpbench. They reach it as any plug-in does, through `conf/`."""
