"""What a config declares about settings: by naming Settings classes, or with keys of its own."""

from collections import defaultdict
from functools import cache
from typing import Any

from mwpbench.config.components import Component, flatten
from mwpbench.config.discovery import import_target
from mwpbench.errors import MwpbenchError, describe
from mwpbench.settings import Setting, Settings


def declared_by_classes(component: Component) -> dict[str, Setting]:
    """The settings of the classes that a config lists under `declares`."""
    declared: dict[str, Setting] = {}
    for target in component.declares:
        try:
            declared |= _declared(import_target(target))
        except Exception as error:  # a plug-in's module is anyone's code
            cause = f"its `declares: {target}` cannot be used: {describe(error)}"
            raise MwpbenchError(f"the config {component.name}: {cause}") from None
    return declared


@cache
def _declared(settings: type[Settings]) -> dict[str, Setting]:
    return settings.declared()


def declared_by_keys(component: Component) -> dict[str, dict[str, Any]]:
    """What a config's `limits`, `neutral` and the like say of each setting, as Setting has it."""
    facts: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, limits in component.limits.items():
        facts[key] |= limits
    for key, value in flatten(component.neutral).items():
        facts[key]["neutral"] = value
    for key, target in component.pins.items():
        facts[key] |= {"pin": target, "is_path": True}
    for key in component.not_in_id:
        facts[key]["in_id"] = False
    for key in component.requires:
        facts[key]["required"] = True
    for key in component.ranked_apart:
        facts[key]["ranked_apart"] = True
    return facts


def required_settings(component: Component) -> set[str]:
    """The settings of a config that the user must give."""
    declared = declared_by_classes(component)
    return {*component.requires, *(key for key in declared if declared[key].required)}
