"""Assembles -div grad u = f on the unit square, with u given on the boundary."""

import numpy as np
import scipy.io
from skfem import Basis, ElementTriP1, LinearForm, MeshTri, enforce
from skfem.models import laplace


def exact(x, y):
    return np.sin(np.pi * x) * np.sin(np.pi * y) + x


@LinearForm
def load(v, w):
    x, y = w.x
    return 2 * np.pi**2 * np.sin(np.pi * x) * np.sin(np.pi * y) * v


mesh = MeshTri().refined(8)
basis = Basis(mesh, ElementTriP1())
u = exact(*mesh.p)
A, b = enforce(laplace.assemble(basis), load.assemble(basis), x=u, D=basis.get_dofs())

scipy.io.mmwrite("a.mtx", A)
scipy.io.mmwrite("b.mtx", b[:, None])
scipy.io.mmwrite("u.mtx", u[:, None])
