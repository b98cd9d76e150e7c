"""NumPy's, SciPy's and MATLAB's files, as SciPy writes and reads them."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from jobs import run
from reading import A, B, X, expect_matrix, matrix_in, refusal, solution

pytestmark = pytest.mark.usefixtures("in_own_folder")


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
@pytest.mark.parametrize("compressed", [False, True])
def test_each_of_scipys_formats_is_read(form, compressed):
    matrix = A.tobsr((2, 3)) if form == "bsr" else A.asformat(form)
    sp.save_npz("a.npz", matrix, compressed)
    expect_matrix("a.npz", A, ranks=3 if compressed else None)


@pytest.mark.parametrize("dtype", ["f4", "c8", "c16", "i1", "u2", "i8", "?"])
def test_each_type_of_value_is_read(dtype):
    matrix = (abs(A) * (1 + 2j if dtype[0] == "c" else 1)).astype(dtype)
    sp.save_npz("a.npz", matrix, False)
    expect_matrix("a.npz", matrix.astype(complex))


def test_unsorted_rows_and_duplicates_are_summed():
    matrix = sp.csr_array(([1.0, 2, 3, 4], [1, 0, 1, 1], [0, 3, 4]))
    sp.save_npz("a.npz", matrix, False)
    expect_matrix("a.npz", sp.csr_array([[2, 4], [0, 4]]))


@pytest.mark.parametrize(("dtype", "order"), [("<f8", "C"), (">f8", "F"), ("f4", "F")])
def test_a_dense_array_is_read_in_any_order(dtype, order):
    np.save("a.npy", A.toarray().astype(dtype, order=order))
    expect_matrix("a.npy", A)


@pytest.mark.parametrize("ranks", [None, 2])
def test_one_npz_holds_a_whole_system(ranks):
    np.savez("system.npz", A=A.toarray(), b=B, tolerance=1e-3)
    np.testing.assert_allclose(solution("system.npz", "system.npz", ranks), X, 1e-10)


@pytest.mark.parametrize("options", [{}, {"do_compression": True}])
def test_a_mat_file_holds_a_whole_system(options):
    scipy.io.savemat("system.mat", {"K": A, "b": B, "n": 12.0}, **options)
    np.testing.assert_allclose(solution("system.mat", "system.mat", 2), X, 1e-10)


def test_version_4_is_read_only_where_that_is_safe():
    scipy.io.savemat("old.mat", {"dense": A.toarray(), "sparse": A}, format="4")
    expect_matrix("old.mat:dense", A)
    assert "a sparse matrix of MATLAB 4; save it with -v7" in refusal("old.mat:sparse")


def test_a_problem_of_the_collection_gives_its_matrix_and_its_b():
    problem = {"title": "x", "A": A * 1j, "Zeros": A, "b": B[:, None], "aux": {"M": A}}
    scipy.io.savemat("p.mat", {"Problem": problem}, do_compression=True)
    np.testing.assert_allclose(solution("p.mat", "p.mat"), X / 1j, 1e-10)
    expect_matrix("p.mat:aux.M", A)


def test_several_matrices_need_a_choice():
    scipy.io.savemat("two.mat", {"K": A, "M": 2 * A})
    assert "several matrices: K, M; choose one, as in two.mat:K" in refusal(
        "two.mat", 2
    )
    assert "holds no 'C', but: K, M" in refusal("two.mat:C")
    expect_matrix("two.mat:M", 2 * A, ranks=2)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_mat_file_that_is_cut_short_is_refused(compressed, tmp_path):
    scipy.io.savemat("a.mat", {"A": A}, do_compression=compressed)
    whole = (tmp_path / "a.mat").read_bytes()
    for length in (130, 150, len(whole) // 2 + 64, len(whole) - 40, len(whole) - 9):
        (tmp_path / "cut.mat").write_bytes(whole[:length])
        assert "cut.mat" in refusal("cut.mat"), length


def test_a_pickled_array_is_refused():
    np.save("a.npy", A.tocsr(), allow_pickle=True)
    np.savez("a.npz", A=A.tocsr())
    assert "pickle" in refusal("a.npy", 2)
    assert "pickle" in refusal("a.npz")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"indices": A.indices + 1}, "column index"),
        ({"indptr": A.indptr[::-1]}, "the offsets must rise"),
        ({"data": A.data[1:]}, "do not fit together"),
        ({"data": A.data * np.nan}, "finite"),
        ({"shape": (10**15, 10**15)}, "offsets for"),
    ],
)
def test_a_faulty_sparse_matrix_is_refused(change, cause):
    parts = {"data": A.data, "indices": A.indices, "indptr": A.indptr}
    np.savez("a.npz", **{**parts, "format": b"csr", "shape": A.shape, **change})
    assert cause in refusal("a.npz")


@pytest.mark.parametrize("factor", [1 / 3, 1 / 3 + 1j])
@pytest.mark.parametrize("ranks", [None, 3])
def test_what_is_written_is_what_numpy_reads(factor, ranks):
    matrix = sp.csr_array(A * factor)
    sp.save_npz("a.npz", matrix)
    for name in ("out.npz", "out.npy", "out.csv"):
        assert run("convert", "a.npz", name, ranks=ranks)[0] == 0
        assert (matrix_in(name) != matrix).nnz == 0
    assert (sp.load_npz("out.npz") != matrix).nnz == 0
    np.testing.assert_array_equal(np.load("out.npy"), matrix.toarray())
    triplets = np.loadtxt("out.csv", complex, delimiter=",", skiprows=1)
    np.testing.assert_array_equal(triplets[:, 2], matrix.data)

    np.save("b.npy", np.c_[B, 2 * B])
    for name in ("x.npy", "x.npz"):
        assert (
            run(
                "solve",
                "a.npz",
                "--rhs",
                "b.npy",
                "--rtol=1e-12",
                "-o",
                name,
                ranks=ranks,
            )[0]
            == 0
        )
    np.testing.assert_allclose(np.load("x.npy"), np.c_[X, 2 * X] / factor, 1e-10)
    np.testing.assert_array_equal(np.load("x.npz")["x"], np.load("x.npy"))
