import sys

from mwpbench.cli import main

sys.exit(main())
