"""Inner solvers, per-solve options and the parts of a held system, on two ranks."""

import numpy as np
import pytest
import scipy.sparse as sp
import strake
from jobs import ask, laplacian

A = laplacian(6)
SKEWED = sp.csr_matrix(A + sp.eye(36, k=1) / 2)
NEUMANN = sp.csr_matrix(A - sp.diags(A @ np.ones(36)))
B = np.linspace(1, 2, 36)


@pytest.fixture
def add(server):
    """Makes systems, and deletes them after the test."""
    made = []
    with strake.Client(server) as client:

        def make(matrix, **keywords):
            made.append(client.add(matrix, **keywords))
            return made[-1]

        yield make
        for system in made:
            system.delete()


@pytest.mark.parametrize(
    ("query", "fields"),
    [
        ("?subdomain.precond=ilu", {}),
        ("", {"subdomain.precond": "ilu"}),
        ("", {"subdomain": {"precond": "ilu"}}),
        ("", {"options": {"subdomain": {"precond": "ilu"}}}),
    ],
)
def test_an_inner_option_may_be_dotted_or_nested(server, query, fields):
    body = {"matrix": "laplace2d:6", **fields}
    _, report = ask(server, "POST", f"/v1/solve{query}", body)
    assert (report["status"], report["precond"]) == ("converged", "schwarz")
    assert report["options"]["subdomain.precond"] == "ilu"


def test_the_client_sends_nested_options(add):
    system = add(A, subdomain={"precond": "ilu"})
    system.solve(B)
    assert system.report.options["subdomain.precond"] == "ilu"


def test_a_loose_tolerance_saves_iterations_without_a_new_set_up(add):
    system = add(A, method="cg", precond="jacobi")
    system.solve(B)
    strict = system.report.iterations
    system.solve(B, atol=1.0)
    assert system.report.iterations < strict
    assert system.report.reused_setup


def test_an_iteration_limit_holds_for_one_request_only(server, add):
    route = f"/v1/systems/{add(A, method='cg', precond='jacobi').id}/solve"
    assert (
        ask(server, "POST", f"{route}?max_iterations=1")[1]["status"]
        == "iteration_limit"
    )
    assert ask(server, "POST", route)[1]["status"] == "converged"


def test_a_transposed_solve_uses_the_held_system(add):
    x = add(SKEWED).solve(B, trans="T")
    np.testing.assert_allclose(x, np.linalg.solve(SKEWED.T.toarray(), B), 1e-5)


def test_a_transposed_rectangular_solve_swaps_the_lengths(add):
    expected = np.linalg.lstsq(A[:9].T.toarray(), B, rcond=None)[0]
    np.testing.assert_allclose(add(A[:9], op="t").solve(B), expected, atol=1e-5)


@pytest.mark.parametrize("nullspace", ["constant", np.ones(36)])
def test_null_vectors_give_the_pseudoinverses_solution(add, nullspace):
    x = add(NEUMANN, nullspace=nullspace).solve(B)
    np.testing.assert_allclose(x, np.linalg.pinv(NEUMANN.toarray()) @ B, atol=1e-4)


def test_the_preconditioner_follows_new_values_of_precond_matrix(add):
    system = add(
        A,
        precond_matrix=A + 9 * sp.eye(36),
        method="gmres",
        precond="ilu",
        fill_level=100,
        overlap=6,
    )
    system.solve(B)
    inexact = system.report.iterations
    system.set_precond_values(A)
    np.testing.assert_allclose(system.solve(B), np.linalg.solve(A.toarray(), B), 1e-5)
    assert system.report.iterations < inexact


def test_new_precond_values_need_a_precond_matrix(add):
    with pytest.raises(strake.InputError, match="without a precond_matrix"):
        add(A).set_precond_values(A)


@pytest.mark.parametrize(
    "body", [{"options": {"method": "cg"}}, {"coarse": {"rtol": 1}}]
)
def test_a_solve_refuses_an_option_of_the_set_up(server, add, body):
    status, reply = ask(server, "POST", f"/v1/systems/{add(A).id}/solve", body)
    assert status == 400
    assert "when a system is made" in reply["error"]["message"]
