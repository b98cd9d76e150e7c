"""The files of AmgX, hypre and PETSc, and tables of triplets."""

import struct
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from reading import A, B, X, expect_matrix, refusal, solution

pytestmark = pytest.mark.usefixtures("in_own_folder")

ENTRIES = list(zip(A.tocoo().row, A.tocoo().col, A.data, strict=True))


def lines(pattern, entries=ENTRIES, base=0):
    return "".join(pattern.format(i + base, j + base, v) for i, j, v in entries)


@pytest.mark.parametrize("length", ["", "12\n"])
@pytest.mark.parametrize("ranks", [None, 2])
def test_an_amgx_system_gives_its_matrix_and_its_b(length, ranks):
    Path("s.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n%%AMGX rhs solution\n"
        f"12 12 {A.nnz}\n"
        + lines("{} {} {}\n", base=1)
        + "".join(length + "".join(f"{v}\n" for v in part) for part in (B, 0 * B))
    )
    np.testing.assert_allclose(solution("s.mtx", "s.mtx", ranks), X, 1e-10)


def write_hypre_parts():
    for part, (first, last) in enumerate([(0, 4), (5, 5), (6, 11)]):
        own = [entry for entry in ENTRIES if first <= entry[0] <= last]
        ranges = f"{first} {last}"
        Path(f"A.{part:05}").write_text(
            f"{ranges} {ranges}\n" + lines("{} {} {}\n", own)
        )
        rows = "".join(f"{i} {B[i]:e}\n" for i in range(first, last + 1))
        Path(f"b.{part:05}").write_text(f"{ranges}\n{rows}")


@pytest.mark.parametrize("ending", ["", ".00000", ".00002"])
def test_hypres_parts_are_joined(ending):
    write_hypre_parts()
    np.testing.assert_allclose(solution("A" + ending, "b" + ending, 2), X, 1e-10)


@pytest.mark.parametrize("part", ["A.00001", "A.00002"])
def test_a_missing_part_of_hypres_is_refused(part):
    write_hypre_parts()
    Path(part).unlink()
    assert "missing" in refusal("A.00000")


@pytest.mark.parametrize(
    "text",
    [
        lines("{},{},{}\n"),
        lines("{} {} {}\n", base=1),
        "row,col,value\r\n" + lines("{},{},{}\r\n"),
        "value;j;i\n" + lines("{2};{1};{0}\n", base=1).replace(".", ","),
        ",row,col,data\n"
        + "".join(f"{k},{i},{j},{v}\n" for k, (i, j, v) in enumerate(ENTRIES)),
        "".join(",".join(map(str, row)) + "\n" for row in A.toarray()),
    ],
)
def test_a_table_gives_a_matrix(text):
    Path("a.csv").write_text(text, newline="")
    expect_matrix("a.csv", A, ranks=2)


def test_a_table_that_may_mean_two_matrices_is_refused():
    Path("a.csv").write_text("1,1,2\n2,2,2\n3,3,2\n")
    assert "may be triplets or a dense matrix" in refusal("a.csv")


@pytest.mark.parametrize("ranks", [None, 2])
def test_petscs_saturated_count_is_summed_from_the_rows(ranks):
    header = (1211216, 2, 2, 2**31 - 1)
    Path("a.petsc").write_bytes(struct.pack(">8i2d", *header, 1, 1, 0, 1, 2.0, 3.0))
    expect_matrix("a.petsc", sp.diags([2.0, 3.0]), ranks)
