"""Compressed files and archives."""

import bz2
import gzip
import lzma
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from reading import A, B, X, expect_matrix, refusal, solution


@pytest.fixture(autouse=True)
def plain_files(in_own_folder):
    scipy.io.mmwrite("a.mtx", A)
    scipy.io.mmwrite("b.mtx", B[:, None])
    sp.save_npz("a.npz", A)
    scipy.io.savemat("a.mat", {"A": A})
    Path("note.txt").write_text("A test matrix, from 1987.\n")


def pack(name, members):
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for inner, source in members.items():
                archive.write(source, inner)
        return
    with tarfile.open(name, "w:" + name.partition(".tar")[2][1:]) as archive:
        for inner, source in members.items():
            archive.add(source, inner)


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
@pytest.mark.parametrize("name", ["a.mtx", "a.npz", "a.mat"])
def test_any_compression_of_any_format_is_read(module, name):
    Path("packed").write_bytes(module.compress(Path(name).read_bytes()))
    expect_matrix("packed", A, ranks=2 if name == "a.mtx" else None)


@pytest.mark.parametrize("name", ["p.tar", "p.tar.gz", "p.tar.xz", "p.zip"])
def test_an_archive_of_the_collection_gives_its_matrix_and_its_b(name):
    members = {"p/p_M.mtx": "a.mtx", "p/p.mtx": "a.mtx", "p/p_b.mtx": "b.mtx"}
    pack(name, {**members, "p/README.txt": "note.txt", "p/._p.mtx": "note.txt"})
    np.testing.assert_allclose(solution(name, name, 2), X, 1e-10)


def test_a_member_is_chosen_by_its_name():
    scipy.io.mmwrite("m.mtx", 2 * A)
    pack("two.zip", {"run 1/K.npz": "a.npz", "run 1/M.mtx": "m.mtx"})
    assert "several matrices: run 1/K.npz, run 1/M.mtx" in refusal("two.zip")
    expect_matrix("two.zip:M.mtx", 2 * A)
    expect_matrix("two.zip:run 1/K.npz", A)


def test_a_fault_in_a_member_is_named_with_its_line():
    Path("bad.mtx").write_text(Path("a.mtx").read_text() + "1 1 x\n")
    pack("bad.zip", {"a.mtx": "bad.mtx"})
    assert "bad.zip:a.mtx, line" in refusal("bad.zip")


@pytest.mark.parametrize("name", ["p.tar.gz", "p.tar.xz", "p.zip"])
def test_a_damaged_archive_is_refused(name):
    pack(name, {"a.mtx": "a.mtx"})
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[:100])
    assert name in refusal(name)
    Path(name).write_bytes(whole[:100] + bytes([whole[100] ^ 1]) + whole[101:])
    assert name in refusal(name)


def test_an_archive_that_expands_past_the_limit_is_refused():
    member = tarfile.TarInfo("a.mtx")
    member.size = 2**32
    Path("bomb.tar.xz").write_bytes(lzma.compress(member.tobuf() + bytes(2**16)))
    assert "expands past the limit of 1 GiB" in refusal("bomb.tar.xz", 2)


def test_archives_within_archives_have_a_limit():
    pack("1.zip", {"a.mtx": "a.mtx"})
    for depth in (2, 3, 4):
        pack(f"{depth}.zip", {"inner.zip": f"{depth - 1}.zip"})
    expect_matrix("3.zip", A)
    assert "archives" in refusal("4.zip")


def test_a_format_that_is_not_read_is_named():
    text = Path("a.mtx").read_text()
    for contents, cause in [
        (text.encode("utf-16"), "is UTF-16 text; save it as UTF-8"),
        (text.encode("utf-16-be"), "is UTF-16 text"),
        (pickle.dumps(A), "is a Python pickle"),
        (b"\x89HDF\r\n\x1a\n" + bytes(100), "is an HDF5 file"),
        (b"<!DOCTYPE html>\n", "as a failed download leaves"),
    ]:
        Path("other").write_bytes(contents)
        assert cause in refusal("other")
    pack("book.zip", {"[Content_Types].xml": "note.txt"})
    assert "is an Excel workbook" in refusal("book.zip")
