"""Python's values as the guard takes them."""

import dataclasses
import datetime
import enum
import math
import os
from collections.abc import Mapping, Set
from decimal import Decimal
from uuid import UUID

from ._types import Json

DEEPEST = 61
"""Leaves room for the request around a result."""

MESSAGE_UNITS = 2000


def _plain(value: object) -> object:
    if isinstance(value, enum.Enum):
        return _plain(value.value)
    if isinstance(value, Decimal | UUID | os.PathLike):
        return str(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, tuple | Set):
        return list(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    dump = getattr(value, "model_dump", None)
    return dump(mode="json") if callable(dump) else value


def to_json(given: object) -> Json:
    """Raises for what JSON cannot hold, since rules must see all of the args."""
    value = _plain(given)
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: to_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise TypeError(f"JSON cannot hold this {type(given).__name__}.")


def recordable(given: object, parents: tuple[int, ...] = ()) -> Json:
    """The action has run, so a part of its result that JSON cannot hold is marked, not refused."""
    if id(given) in parents:
        return "[circular]"
    try:
        value = _plain(given)
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if value is None or isinstance(value, int):
            return value
        if not isinstance(value, Mapping | list):
            return _well_formed(str(value))
        if len(parents) == DEEPEST:
            return "[too deep]"
        path = (*parents, id(given))
        if isinstance(value, list):
            return [recordable(item, path) for item in value]
        return {_well_formed(str(_plain(key))): recordable(member, path) for key, member in value.items()}
    except Exception:
        return "[unreadable]"


def same(a: Json, b: Json) -> bool:
    """Equality as JSON has it, where 1 is 1.0 and is not True."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def _well_formed(text: str, units: int | None = None) -> str:
    return text.encode("utf-16-le", "surrogatepass")[: units and 2 * units].decode("utf-16-le", "replace")


def brief(message: object) -> str:
    """Fits a message to what the guard takes, which counts UTF-16 units."""
    return _well_formed(str(message) or type(message).__name__, MESSAGE_UNITS)
