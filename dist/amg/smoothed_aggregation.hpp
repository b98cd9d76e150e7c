// Smoothed aggregation. The nodes are grouped into aggregates, and each aggregate is a node of the
// next level. The tentative prolongator T has one block column for each aggregate, which holds the
// near-null vectors on that aggregate's nodes. One step of damped Jacobi smooths it:
//
//   P = (I − ω·D⁻¹·A)·T.
//
// Here D is the diagonal matrix of the rows' l1 norms, so the spectral radius of D⁻¹·A is at most
// 1. If A is not Hermitian, R is the adjoint of the prolongator that the same formula gives for Aᴴ.
//
// Source: the PETSc manual pages PCGAMGAGG and PCGAMGSetUseSAEstEig, which give this formula with
// D = diag(A), and attribute the method to Vaněk, Mandel and Brezina (1996). The MueLu tutorial
// calls the separately smoothed R the Petrov-Galerkin form.
#pragma once

#include "dist/amg/coarsener.hpp"

namespace strake::detail {

/// A connection is strong if it is above `threshold` times the strongest of its row.
template <class W>
std::unique_ptr<Coarsener<W>> make_smoothed_aggregation(double threshold);

}  // namespace strake::detail
