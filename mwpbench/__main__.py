import sys

from mwpbench.cli import run

sys.exit(run())
