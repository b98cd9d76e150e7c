"""NumPy's and CuPy's arrays, as the library takes them."""

import ctypes
import importlib
from typing import Any

import numpy as np

from ._library import DEVICE, HOST


def is_on_gpu(thing: Any) -> bool:
    """For arrays, and for CuPy's sparse matrices and operators."""
    modules = (kind.__module__ for kind in type(thing).__mro__)
    return hasattr(thing, "__cuda_array_interface__") or any(
        module.startswith("cupy") for module in modules
    )


def module_for(thing: Any) -> Any:
    return importlib.import_module("cupy") if is_on_gpu(thing) else np


def memory_of(thing: Any) -> int:
    return DEVICE if is_on_gpu(thing) else HOST


def address(array: Any) -> int:
    return int(array.data.ptr if is_on_gpu(array) else array.ctypes.data)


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


def as_columns(given: Any, dtype: np.dtype[Any], name: str) -> Any:
    """Without a copy, if it has that type and lies by column."""
    if hasattr(given, "toarray"):
        given = given.toarray()
    arrays = module_for(given)
    array = arrays.asarray(given)
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} is of type {array.dtype}, but the solver of {dtype}")
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has {array.ndim} dimensions, and must have 1 or 2")
    return arrays.asarray(array, dtype=dtype, order="F")


def width(array: Any) -> int:
    return int(array.shape[1]) if array.ndim == 2 else 1


def view(arrays: Any, pointer: int | None, size: int, dtype: np.dtype[Any]) -> Any:
    """Of the library's memory."""
    length = size * dtype.itemsize
    if pointer is None or size == 0:
        return arrays.empty(0, dtype)
    if arrays is np:
        return arrays.frombuffer((ctypes.c_char * length).from_address(pointer), dtype)
    memory = arrays.cuda.UnownedMemory(pointer, length, None)
    return arrays.ndarray(size, dtype, arrays.cuda.MemoryPointer(memory, 0))
