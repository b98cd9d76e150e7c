"""Arrays of any library, through DLPack (https://dmlc.github.io/dlpack)."""

import ctypes
import importlib
import sys
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np

_CUDA_DEVICES = (2, 13)  # Device memory and managed memory.
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c"}


def is_foreign(thing: Any) -> bool:
    """Whether it is an array of another library than NumPy and CuPy."""
    modules = {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}
    return hasattr(thing, "__dlpack__") and not modules & {"numpy", "cupy"}


def gpu_of(array: Any) -> int | None:
    kind, number = array.__dlpack_device__()
    return int(number) if kind in _CUDA_DEVICES else None


def adopted(array: Any) -> Any:
    """Returns NumPy's or CuPy's view of a foreign array."""
    if gpu_of(array) is None:
        return np.from_dlpack(array)
    try:
        return importlib.import_module("cupy").from_dlpack(array)
    except ImportError:
        raise TypeError(
            "a GPU array needs CuPy here; strake.torch and strake.jax do without it"
        ) from None


def in_kind_of(given: Any, result: Any) -> Any:
    """Hands a result to the library of a foreign array, if that takes DLPack."""
    if not is_foreign(given):
        return result
    if hasattr(given, "__array_namespace__"):
        owner = given.__array_namespace__()
    else:
        owner = sys.modules.get(type(given).__module__.partition(".")[0])
    take = getattr(owner, "from_dlpack", None)
    return take(result) if take is not None else result


class _Tensor(ctypes.Structure):
    """DLTensor, with which the contents of a capsule begin."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_contents_of = ctypes.PYFUNCTYPE(POINTER(_Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class Borrowed:
    """Where an array lies. It keeps that memory alive."""

    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    gpu: int | None
    capsule: Any


def borrow(array: Any) -> Borrowed:
    """The array must be contiguous by rows. The caller orders the streams."""
    gpu = gpu_of(array)
    capsule = array.__dlpack__() if gpu is None else array.__dlpack__(stream=-1)
    tensor = _contents_of(capsule, b"dltensor").contents
    dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
    shape = tuple(tensor.shape[: tensor.ndim])
    return Borrowed((tensor.data or 0) + tensor.byte_offset, dtype, shape, gpu, capsule)
