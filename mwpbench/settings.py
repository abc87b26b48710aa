"""Declaring settings: each one's type, default, range, description and part in a run's id."""

import contextlib
import dataclasses
import json
import math
import re
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Self, TypeVar, dataclass_transform

from mwpbench.errors import MwpbenchError, excerpt, unknown

T = TypeVar("T")

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_TYPE_NAMES |= {dict: "a mapping"}


@dataclass(frozen=True, kw_only=True)
class Setting:
    """All that is declared about one setting.

    Attributes:
        default: Its value where no preset, config or override gives another.
        about: A line of description, for `mwpbench list` and the manual.
        kind: Its type; None allows any value.
        nullable: Whether it may be null as well.
        min, max: The least and the greatest number that it may be.
        choices: The only values that it may have.
        pattern: A regular expression that its text must match.
        like: That pattern in words, for messages.
        neutral: Its value from before it was added. Ids leave it out at that value, so that
            finished runs are not done again.
        in_id: False if it cannot change a result, as the number of threads cannot.
        not_in_id_at: Values at which it only says how a machine is to do the work. A run with
            any of them is the same run, as it is on any device.
        ranked_apart: Whether a run that changes it gets a leaderboard of its own.
        required: Whether the user must give it. `all` leaves its config out otherwise.
        opt_in: Whether a cell has it only if one of its configs gives it a value.
        is_path: Whether it may name a file, which a grid then gives relative to itself.
        is_prose: Whether its text may have commas, which then do not make it an axis.
        pin: For one that names a model or a file, a `module:function`. From the settings and the
            language it returns a Pinned, or None, when the run is planned.
    """

    default: Any
    about: str = ""
    kind: type | None = None
    nullable: bool = False
    min: float | None = None
    max: float | None = None
    choices: Sequence[Any] | None = None
    pattern: str | None = None
    like: str | None = None
    neutral: Any = ...
    in_id: bool = True
    not_in_id_at: Sequence[Any] = ()
    ranked_apart: bool = False
    required: bool = False
    opt_in: bool = False
    is_path: bool = False
    is_prose: bool = False
    pin: str | None = None

    @classmethod
    def like_value(cls, default: Any, **declared: Any) -> "Setting":
        """Declare a setting that has the type of its default."""
        return cls(default=default, kind=None if default is None else type(default), **declared)

    def counts_in_id(self, value: Any) -> bool:
        """Whether this value is part of what a run is, rather than of how a machine does it."""
        return self.in_id and value not in self.not_in_id_at

    def checked(self, key: str, value: Any) -> Any:
        """Convert a value to this setting's type, or refuse it. `key` is for the message."""
        if value is None and (self.nullable or self.kind is None):
            return None
        value = self._converted(key, value)
        if self.choices is not None and value not in self.choices:
            raise unknown(key, as_typed(value), map(as_typed, self.choices))
        if self.pattern is not None and not re.fullmatch(self.pattern, str(value)):
            raise _refusal(key, self.like or self.pattern, value)
        if self.min is not None and value < self.min:
            raise _refusal(key, f"at least {self.min}", value)
        if self.max is not None and value > self.max:
            raise _refusal(key, f"at most {self.max}", value)
        return value

    def _converted(self, key: str, value: Any) -> Any:
        """`1` and `1.0` must make the same run, and YAML reads `1e-3` as text."""
        if self.kind is None:
            return value
        if self.kind is str and isinstance(value, Path):
            return str(value)
        if self.kind is float and type(value) in (int, str):
            with contextlib.suppress(OverflowError, ValueError):
                value = float(value)
        if self.kind is dict:
            # JSON's text is taken too. A mapping goes through it, so that records can hold it.
            with contextlib.suppress(RecursionError, TypeError, ValueError):
                text = value if isinstance(value, str) else json.dumps(value, allow_nan=False)
                if isinstance(mapping := json.loads(text), dict):
                    return dict(sorted(mapping.items())) or self.default
            raise _refusal(key, self._type_name, value)
        is_endless = isinstance(value, float) and not math.isfinite(value)
        if is_endless or type(value) is not self.kind:
            raise _refusal(key, self._type_name, value)
        return value

    @property
    def _type_name(self) -> str:
        if self.kind is None:
            return "anything"
        return _TYPE_NAMES.get(self.kind, f"a {self.kind.__name__}")

    @property
    def allowed(self) -> str:
        """The values that it may have, in words."""
        if self.choices is not None:
            return ", ".join(map(as_typed, self.choices))
        if self.min is not None and self.max is not None:
            return f"{self.min:,} to {self.max:,}"
        if self.min is not None:
            return f"{self.min:,} or more"
        if self.max is not None:
            return f"up to {self.max:,}"
        return self.like or self._type_name


def _refusal(key: str, wanted: str, value: Any) -> MwpbenchError:
    return MwpbenchError(f"{key} should be {wanted}, not {excerpt(value)}")


def setting(default: T, about: str, **declared: Any) -> T:
    """Declare a field of a Settings class. The keywords are the attributes of Setting."""
    declaration = Setting(default=default, about=about, **declared)
    return dataclasses.field(default_factory=lambda: default, metadata={Setting: declaration})


@dataclass_transform(frozen_default=True)
class Settings:
    """The base of a frozen dataclass that declares the settings under one prefix.

        class DropoutSettings(Settings, prefix="method"):
            rate: float = setting(0.1, "The share of the words that are hidden.", min=0, max=1)

    A config names the class under `declares`. A solver then reads the run's values with
    `DropoutSettings.of(context.settings).rate`. A `Literal` type gives a setting its choices.
    """

    prefix: ClassVar[str] = ""
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, prefix: str | None = None) -> None:
        if prefix is not None:
            cls.prefix = f"{prefix}."
        dataclass(frozen=True)(cls)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Take this class's settings from a run's, which go by their dotted names.

        A shared stage is given only some. Reading another is an error, and never its default.
        """
        typed = object.__new__(cls)
        for field in dataclasses.fields(cls):
            if cls.prefix + field.name in values:
                object.__setattr__(typed, field.name, values[cls.prefix + field.name])
        return typed

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        """The declaration of each of its settings, by dotted name."""
        types = typing.get_type_hints(cls)
        declared = {}
        for field in dataclasses.fields(cls):
            if Setting not in field.metadata:
                raise MwpbenchError(
                    f"{cls.__name__}.{field.name} needs `= setting(default, about)`"
                )
            declared[cls.prefix + field.name] = _typed(field.metadata[Setting], types[field.name])
        return declared


def _typed(declaration: Setting, hint: Any) -> Setting:
    """Complete a declaration with what its field's annotation says."""
    origin = typing.get_origin(hint)
    arguments = typing.get_args(hint)
    if origin is Literal:
        return dataclasses.replace(declaration, kind=type(arguments[0]), choices=arguments)
    if origin in (UnionType, typing.Union):
        others = [argument for argument in arguments if argument is not NoneType]
        typed = _typed(declaration, others[0]) if len(others) == 1 else declaration
        return dataclasses.replace(typed, nullable=NoneType in arguments)
    return dataclasses.replace(declaration, kind=None if hint is Any else origin or hint)


def as_typed(value: Any) -> str:
    """A setting's value as it would be typed after `key=`."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def as_overrides(settings: Mapping[str, Any]) -> str:
    """Settings as they would be typed on a command line: `key=value`, with spaces between."""
    return " ".join(f"{key}={as_typed(value)}" for key, value in settings.items())
