"""Options as the library and the service take them."""

from collections.abc import Mapping
from typing import Any

from . import _c as c

_OPERATIONS = {"N": "n", "T": "t", "H": "c", "C": "c"}


def flattened(options: Mapping[str, Any], path: str = "") -> dict[str, Any]:
    """Turns nested dicts into dotted keys, and drops the options that are None."""
    flat: dict[str, Any] = {}
    for name, value in options.items():
        key = f"{path}{name}"
        is_nested = isinstance(value, Mapping)
        part = flattened(value, f"{key}.") if is_nested else {key: value}
        if repeated := flat.keys() & part.keys():
            raise ValueError(f"the option {min(repeated)} is given twice")
        flat.update(part)
    return {key: value for key, value in flat.items() if value is not None}


def overrides_for(trans: str | None, **limits: float | None) -> dict[str, Any]:
    """Returns the options of one solve, from the keywords of `solve`."""
    if trans is None:
        return flattened(limits)
    if not isinstance(trans, str) or trans.upper() not in _OPERATIONS:
        raise ValueError(f"trans must be 'N', 'T' or 'H', not {trans!r}")
    return {**flattened(limits), "op": _OPERATIONS[trans.upper()]}


def operation_of(options: Mapping[str, Any]) -> str:
    """Returns the option op: "n", "t" or "c"."""
    return str(options.get("op") or "n").lower()


def options_handle(options: Mapping[str, Any]) -> c.Options:
    handle = c.options_create()
    for name, value in flattened(options).items():
        text = str(value).lower() if isinstance(value, bool) else str(value)
        c.options_set(handle, name.encode(), text.encode())
    return handle
