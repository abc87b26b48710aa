"""Keeping Python's garbage collector out of the way, in the processes that are ours."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """Collect seldom, in a process that ends after this block.

    At Python's default, collecting takes a fifth of the time to import torch or to read records.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.freeze()  # or Python would sift through every object before it exits
