// Kernels that make a range of a model problem's rows.
#pragma once

#include "kernels/generators/cloud.hpp"
#include "kernels/generators/elasticity.hpp"
#include "kernels/generators/stencils.hpp"
#include "kernels/kernel.hpp"

namespace strake::detail {

enum class ProblemKind {
  laplace2d,
  poisson7,
  poisson27,
  aniso3d,
  hetero3d,
  convdiff3d,
  cloud3d,
  elasticity3d,
};

struct ProblemRows {
  ProblemKind kind;
  Grid grid;
  Count first_row;
  const double* stiffness;  ///< For elasticity3d.

  template <class Emit>
  STRAKE_HD void visit(Count local_row, Emit emit) const {
    const Count row = first_row + local_row;
    switch (kind) {
      case ProblemKind::laplace2d:
        return face_stencil_row<2>(grid, row, AxisWeight{1}, emit);
      case ProblemKind::poisson7:
        return face_stencil_row<3>(grid, row, AxisWeight{1}, emit);
      case ProblemKind::poisson27:
        return poisson27_row(grid, row, emit);
      case ProblemKind::aniso3d:
        return face_stencil_row<3>(grid, row, AxisWeight{0.001}, emit);
      case ProblemKind::hetero3d:
        return face_stencil_row<3>(grid, row, HeterogeneousWeight{grid}, emit);
      case ProblemKind::convdiff3d:
        return face_stencil_row<3>(grid, row, UpwindWeight{grid}, emit);
      case ProblemKind::cloud3d:
        return cloud_row(grid, row, emit);
      case ProblemKind::elasticity3d:
        return elasticity_row(grid, stiffness, row, emit);
    }
  }
};

/// Each row's length, and their total.
struct CountGenerated {
  static constexpr int kSums = 1;
  ProblemRows problem;
  Index* lengths;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    Index length = 0;
    problem.visit(row, [&](Count /*column*/, double /*value*/) { ++length; });
    lengths[row] = length;
    sums[0] += length;
  }
};

template <class T>
struct FillGenerated {
  ProblemRows problem;
  const Index* offsets;
  Count* columns;
  T* values;

  STRAKE_HD void operator()(Count row) const {
    Index entry = offsets[row];
    problem.visit(row, [&](Count column, double value) {
      columns[entry] = column;
      values[entry++] = from_parts<T>(value, 0);
    });
  }
};

}  // namespace strake::detail
