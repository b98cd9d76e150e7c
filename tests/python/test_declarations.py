"""Python's declarations of the C interface, against the header."""

import ctypes
import re
from pathlib import Path

import pytest
from strake import _c, _library

HEADER = re.sub(
    r"/\*.*?\*/",
    "",
    (Path(__file__).parents[2] / "dist/api/strake/strake.h").read_text(),
    flags=re.DOTALL,
)
DECLARED = [name for name, value in vars(_c).items() if hasattr(value, "__wrapped__")]
CALLBACKS = {
    "strake_apply": _c.Apply,
    "strake_monitor": _c.Monitor,
    "strake_stop_check": _c.StopCheck,
}


def ctype_of(parameter):
    kind = parameter.strip().rsplit(maxsplit=1)[0]
    if kind == "const char*":
        return ctypes.c_char_p
    if kind.endswith("*") or kind in CALLBACKS:
        return ctypes.c_void_p
    numbers = {"int64_t": ctypes.c_int64, "double": ctypes.c_double}
    # The other kinds are int and the enumerations.
    return numbers.get(kind, ctypes.c_int)


def parameters_of(pattern):
    return re.search(pattern + r"\((.*?)\);", HEADER, re.DOTALL)[1].split(",")


@pytest.mark.parametrize("name", DECLARED)
def test_a_function_has_the_headers_parameters(name):
    parameters = parameters_of(f"strake_status strake_{name}")
    declared = _library.c_types_of(getattr(_c, name))
    assert list(declared.values()) == [ctype_of(part) for part in parameters]
    names = [part.split()[-1] for part in parameters]
    assert all(own in (theirs, "return") for own, theirs in zip(declared, names))


@pytest.mark.parametrize("name", CALLBACKS)
def test_a_callback_has_the_headers_parameters(name):
    parameters = parameters_of(rf"typedef int \(\*{name}\)")
    assert list(CALLBACKS[name]._argtypes_) == [ctype_of(part) for part in parameters]


def test_the_constants_are_the_headers():
    value = {
        name: int(text) for name, text in re.findall(r"STRAKE_(\w+) = (\d+)", HEADER)
    }
    kinds = ["FLOAT", "DOUBLE", "COMPLEX_FLOAT", "COMPLEX_DOUBLE"]
    assert list(_c.SCALARS.values()) == [value[kind] for kind in kinds]
    assert (_c.HOST, _c.DEVICE) == (value["HOST"], value["DEVICE"])
    assert list(_c.INDICES.values()) == [value["INT32"], value["INT64"]]


def test_the_structure_has_the_headers_members():
    members = re.search(r"\{([^{]*)\} strake_structure;", HEADER)[1].split(";")[:-1]
    assert list(_c.Structure._fields_) == [
        (m.split()[-1], ctype_of(m)) for m in members
    ]
