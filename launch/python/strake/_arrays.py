"""NumPy's and CuPy's arrays, as the library takes them."""

import ctypes
import importlib
from typing import Any

import numpy as np

from ._c import DEVICE, HOST


def is_on_gpu(thing: Any) -> bool:
    """Recognises GPU arrays, and CuPy's sparse matrices and operators."""
    modules = (kind.__module__ for kind in type(thing).__mro__)
    return hasattr(thing, "__cuda_array_interface__") or any(
        module.startswith("cupy") for module in modules
    )


def module_for(thing: Any) -> Any:
    return importlib.import_module("cupy") if is_on_gpu(thing) else np


def moved_to(thing: Any, array: Any) -> Any:
    """Returns the array in the memory where `thing` lies."""
    if is_on_gpu(array) and not is_on_gpu(thing):
        return array.get()
    return module_for(thing).asarray(array)


def memory_of(thing: Any) -> int:
    return DEVICE if is_on_gpu(thing) else HOST


def address(array: Any) -> int:
    return int(array.data.ptr if is_on_gpu(array) else array.ctypes.data)


def width(array: Any) -> int:
    return int(array.shape[1]) if array.ndim == 2 else 1


def view(arrays: Any, pointer: int | None, size: int, dtype: np.dtype[Any]) -> Any:
    """Returns an array that uses the library's memory, without a copy."""
    length = size * dtype.itemsize
    if pointer is None or size == 0:
        return arrays.empty(0, dtype)
    if arrays is np:
        return arrays.frombuffer((ctypes.c_char * length).from_address(pointer), dtype)
    memory = arrays.cuda.UnownedMemory(pointer, length, None)
    return arrays.ndarray(size, dtype, arrays.cuda.MemoryPointer(memory, 0))
