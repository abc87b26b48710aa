"""The solvers that come with mwpbench. It finds them as it does any plug-in, through `conf/`."""

import os

# On a GPU, torch 2.13 compiles some kernels with Triton, which needs a C compiler and Python's
# headers. Compute nodes often have neither. This must be set before torch is imported.
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
