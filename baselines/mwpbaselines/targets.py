"""Importing the backbone or the method that a config names."""

import pkgutil
from typing import Any

from mwpbench import MwpbenchError


def target_class(target: str | None) -> Any:
    """Import a config's `target`."""
    try:
        return pkgutil.resolve_name(str(target))
    except (AttributeError, ImportError, ValueError) as error:
        raise MwpbenchError(
            f"its config's `target: {target}` cannot be imported as module:Class: {error}"
        ) from error
