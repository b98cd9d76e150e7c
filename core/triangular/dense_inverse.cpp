#include "core/triangular/dense_inverse.hpp"

#include <algorithm>

#include "kernels/drivers.hpp"

namespace strake::detail {
namespace {

/// The panel must be wide enough for gemm to run near its peak, and narrow enough for the slower
/// trsm to remain a small part of the work.
Index panel_width(Index order) {
  constexpr Index kWidest = 512;
  return std::clamp<Index>(order / 2, 1, kWidest);
}

}  // namespace

Count inverse_workspace_size(Backend backend, Index order) {
  return Count{order} * (backend == Backend::cpu ? 1 : panel_width(order));
}

/// Solves X·A = I for one panel of X's columns at a time, starting from the shortest columns. For a
/// lower triangle, let S be the identity minus the contributions of the panels already done:
///
///     X[j:, j] = S[j:, j]·A[j, j]⁻¹        S[j:, :j] −= X[j:, j]·A[j, :j]
///
/// The first is a triangular solve, since multiplying by the inverse of A[j, j] would not be
/// stable. S overwrites the rows of A that are no longer needed. Nearly all the work is in the
/// second, which is one matrix product for each panel.
template <class T>
void invert_by_panels(Device& device, Dense<T> a, TriangleKind kind, Index width, T* workspace) {
  const auto library = dense_library<T>(device);
  const Index n = a.rows;
  const auto panels = static_cast<Index>(ceil_div(n, width));
  for (Index step = 0; step < panels; ++step) {
    const Index first = (kind.is_upper ? step : panels - 1 - step) * width;
    const Index count = std::min(width, n - first);
    const Index top = kind.is_upper ? 0 : first;
    const Index height = kind.is_upper ? first + count : n - first;
    const Index left = kind.is_upper ? first + count : 0;
    const Dense<T> panel{workspace, height, count, height};
    const Dense<T> rows{workspace + panel.size(), count, n - height, count};

    MoveColumns<T> move{.columns = a.block(top, first, height, count),
                        .panel = panel,
                        .diagonal_row = first - top,
                        .kind = kind,
                        .copies_back = false};
    for_each(device, panel.size(), move);
    library->divide_from_right(a.block(first, first, count, count), kind, panel);
    move.copies_back = true;
    for_each(device, panel.size(), move);
    if (rows.columns == 0) continue;
    for_each(device, rows.size(), TakeBlock<T>{a.block(first, left, count, rows.columns), rows});
    library->subtract_product(panel, rows, a.block(top, left, height, rows.columns));
  }
}

template <class T>
Pivot invert_dense_triangle(Device& device, Dense<T> a, TriangleKind kind, T* workspace) {
  if (a.rows == 0) return {};
  if (!kind.has_unit_diagonal) {
    for_each(device, a.rows, CopyDenseDiagonal<T>{a, workspace});
    std::vector<T> diagonal(a.rows);
    device.transfer(diagonal.data(), workspace, diagonal.size() * sizeof(T));
    const auto zero = std::find(diagonal.begin(), diagonal.end(), T{});
    if (zero != diagonal.end()) return {zero - diagonal.begin(), PivotKind::numerical};
  }
  if (device.backend() == Backend::cpu) {
    cpu::invert_triangle(device, a, kind);
  } else {
    invert_by_panels(device, a, kind, panel_width(a.rows), workspace);
  }
  return {};
}

#define STRAKE_INSTANTIATE(T)                                                 \
  template void invert_by_panels(Device&, Dense<T>, TriangleKind, Index, T*); \
  template Pivot invert_dense_triangle(Device&, Dense<T>, TriangleKind, T*);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
