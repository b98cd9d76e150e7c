"""Chooses scalar types, and converts to them without changing any number."""

from typing import Any

import numpy as np

from ._arrays import module_for
from ._dlpack import adopted, is_foreign

# Double precision holds every whole number below this one.
_WHOLE_NUMBERS_END = 2.0**53


def scalar_type(dtypes: list[Any], precision: str | None) -> np.dtype[Any]:
    """Single precision only where it is asked for, or where all are single."""
    common = np.result_type(*dtypes)
    if common.kind not in "biufc":
        raise TypeError(f"the values are of type {common}, and must be numbers")
    is_single = common.name in ("float32", "complex64")
    if precision is not None:
        is_single = precision.lower() == "single"
    if common.kind == "c":
        return np.dtype(np.complex64 if is_single else np.complex128)
    return np.dtype(np.float32 if is_single else np.float64)


def double_of(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.complex128 if dtype.kind == "c" else np.float64)


def is_beyond_double(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fc" and not np.can_cast(dtype, np.complex128)


def _refuse_changed(values: Any, is_changed: Any, name: str) -> None:
    if is_changed.any():
        raise ValueError(
            f"{name} holds {values[is_changed][0]!s}, which double precision cannot; "
            "round it yourself if that is meant"
        )


def _refuse_masks(given: Any, name: str) -> None:
    parts = given if isinstance(given, list | tuple) else [given]
    if any(np.ma.isMaskedArray(part) and part.mask.any() for part in parts):
        raise ValueError(
            f"{name} has masked values; fill them, or leave their rows out"
        )


def as_array(given: Any, name: str) -> Any:
    """As `asarray`, which would drop a mask and round a list's large integers."""
    if is_foreign(given):
        return adopted(given)
    _refuse_masks(given, name)
    array = module_for(given).asarray(given)
    if isinstance(given, list | tuple) and array.dtype.kind in "fc":
        is_large = abs(array) >= _WHOLE_NUMBERS_END
        if is_large.any():
            large = np.asarray(given, dtype=object)[is_large]
            _refuse_changed(large, large != array[is_large], name)
    return array


def converted(array: Any, dtype: np.dtype[Any], name: str) -> Any:
    """By column, as `dtype` if that holds the array's type, else in double precision."""
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} is of type {array.dtype}, but the solver of {dtype}")
    target = dtype if np.can_cast(array.dtype, dtype) else double_of(dtype)
    with np.errstate(all="ignore"):
        result = module_for(array).asarray(array, dtype=target, order="F")
        if is_beyond_double(array.dtype):
            _refuse_changed(array, (result != array) & ~np.isnan(array), name)
        elif array.dtype.kind in "iu" and array.dtype.itemsize == 8:
            overflows = result.real >= float(np.iinfo(array.dtype).max)
            is_rounded = result.real.astype(array.dtype) != array
            _refuse_changed(array, overflows | is_rounded, name)
    return result


def as_columns(given: Any, dtype: np.dtype[Any], name: str) -> Any:
    """One column or many, converted. Without a copy, if they need none."""
    array = as_array(given.toarray() if hasattr(given, "toarray") else given, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has {array.ndim} dimensions, and must have 1 or 2")
    return converted(array, dtype, name)
