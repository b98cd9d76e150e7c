#include "core/triangular/sparse_triangle.hpp"

#include <bit>

#include "core/formats/ordering.hpp"
#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"
#include "kernels/triangular/analysis.hpp"
#include "kernels/vector/searching.hpp"

namespace strake::detail {
namespace {

/// MarkPending writes this many bytes at a time, so the unknowns are padded to a multiple of it.
constexpr Count kMarkBytes = sizeof(Complex<double>);
template <class T>
constexpr Count kUnknownsPerMark = kMarkBytes / Count{sizeof(T)};

template <class T>
Count marks_for(Count unknowns) {
  return ceil_div(unknowns, kUnknownsPerMark<T>);
}

/// The number of GPU lanes that share a row. `typical` lets them load half of an average row at
/// once. With L lanes the longest row takes about longest / L memory accesses, and all other rows
/// rows·L / kThreadsPerTrip; `balanced` is the L at which these are equal.
int lanes_for(Count rows, Count entries, Count longest) {
  constexpr Count kEntriesPerLane = 8;
  // The rough number of threads that a GPU serves within one memory latency.
  constexpr double kThreadsPerTrip = 1e4;
  const Count typical = ceil_div(entries + entries / 8, std::max<Count>(rows, 1) * kEntriesPerLane);
  const auto balanced = static_cast<Count>(
      std::sqrt(kThreadsPerTrip * static_cast<double>(longest) / static_cast<double>(rows + 1)));
  const Count lanes = std::min(std::max(typical, balanced), ceil_div(longest, kEntriesPerLane));
  return static_cast<int>(std::bit_ceil<unsigned>(std::clamp<Count>(lanes, 1, kWarpSize)));
}

}  // namespace

int width_for(Count columns) {
  return static_cast<int>(std::bit_ceil<unsigned>(std::min<Count>(columns, kWidestPanel)));
}

Index find_levels(Device& device, const TrianglePattern& triangle, Buffer<Index>& levels) {
  levels = {device, triangle.csr.rows};
  levels.fill_bytes(0xff);
  Buffer<Index> highest(device, 1);
  highest.zero();
  for_each_in_order(device, Levels{triangle.csr.rows},
                    FindLevels{triangle, levels.data(), highest.data()});
  return highest.to_host().front() + 1;
}

template <class T>
SparseTriangle<T>::SparseTriangle(Device& device, const CsrPattern& pattern, Index entries,
                                  const TriangleSpec& spec)
    : device_(device), spec_(spec), levels_{pattern.rows} {
  if (!spec.transposes) {
    analyse({pattern, spec.kind.is_upper});
    return;
  }
  Csr<Index> transposed = columns_to_rows<Index>(device, {pattern.offsets, pattern.rows, entries},
                                                 pattern.columns, pattern.rows, 0, nullptr);
  analyse({transposed.view().pattern(), !spec.kind.is_upper});
  transposed_slots_ = std::move(transposed.values);
}

template <class T>
void SparseTriangle<T>::analyse(const TrianglePattern& triangle) {
  const Index n = levels_.size;
  if (spec_.finds_levels && n > 0) {
    Buffer<Index> levels;
    const Index count = find_levels(device_, triangle, levels);
    order_ = sort_keys(device_, levels, count);
    level_starts_ = {device_, count + 1};
    for_each(device_, count + 1, FindStarts<Index>{levels.data(), n, 1, level_starts_.data()});
    levels_ = {n, count, level_starts_.data()};
  } else {
    order_ = {device_, n};
  }

  Buffer<Index> positions(device_, n);
  strict_.offsets = {device_, n + 1};
  first_entries_ = {device_, n};
  diagonal_entries_ = {device_, n};
  Buffer<Index> longest(device_, 1);
  longest.zero();
  for_each(device_, n,
           PlaceRows{.triangle = triangle,
                     .is_sorted = levels_.count > 0,
                     .order = order_.data(),
                     .positions = positions.data(),
                     .lengths = strict_.offsets.data(),
                     .firsts = first_entries_.data(),
                     .diagonals = diagonal_entries_.data(),
                     .longest = longest.data()});
  const Index entries = counts_to_offsets(device_, strict_.offsets);
  lanes_per_row_ = lanes_for(n, entries, longest.to_host().front());
  strict_.columns = {device_, entries};
  strict_.values = {device_, entries};
  diagonal_ = {device_, spec_.kind.has_unit_diagonal ? 0 : n};
  const EntrySources sources{strict_.offsets.data(), first_entries_.data(), triangle.direction()};
  for_each_entry(
      device_, strict_.view().lines(),
      PlaceColumns{sources, triangle.csr.columns, positions.data(), strict_.columns.data()});
}

template <class T>
Pivot SparseTriangle<T>::set_values(const T* values) {
  const GivenValues<T> given{values, transposed_slots_.data(), spec_.conjugates};
  const EntrySources sources{strict_.offsets.data(), first_entries_.data(),
                             spec_.kind.is_upper != spec_.transposes ? -1 : 1};
  for_each_entry(device_, strict_.view().lines(),
                 PlaceValues<T>{sources, given, strict_.values.data()});
  Buffer<unsigned> pivot(device_, 1);
  pivot.fill_bytes(0xff);
  for_each(device_, diagonal_.size(),
           PlaceDiagonal<T>{order_.data(), diagonal_entries_.data(), given, diagonal_.data(),
                            pivot.data()});
  const unsigned found = pivot.to_host().front();
  if (is_pending(found)) return {};
  return {found / 2, found % 2 == 0 ? PivotKind::structural : PivotKind::numerical};
}

template <class T>
Count SparseTriangle<T>::unknowns_size(Count columns) const {
  return marks_for<T>(Count{levels_.size} * width_for(columns)) * kUnknownsPerMark<T>;
}

template <class T>
Count SparseTriangle<T>::workspace_size(Count columns) const {
  if (columns == 0) return 0;
  return unknowns_size(columns) + (columns > 1 ? Count{levels_.size} * width_for(columns) : 0);
}

template <class T>
Substitute<T> SparseTriangle<T>::substitution(T alpha, Panel<const T> b, Panel<T> x, int columns,
                                              T* unknowns) const {
  const int width = width_for(columns);
  // Each column has its own threads, so a row needs fewer lanes for each.
  const int lanes =
      std::clamp(lanes_per_row_ >> (std::countr_zero<unsigned>(width) / 2), 1, kWarpSize / width);
  return {.strict = strict_.view(),
          .diagonal = diagonal_.data(),
          .lanes_per_row = lanes,
          .columns = columns,
          .width = width,
          .known = unknowns,
          .unknowns = unknowns,
          .alpha = alpha,
          .b = b,
          .x = x};
}

template <class T>
void SparseTriangle<T>::run(const Substitute<T>& kernel) const {
  if (device_.backend() != Backend::cpu) {
    for_each(device_, marks_for<T>(Count{levels_.size} * kernel.width),
             MarkPending{reinterpret_cast<Complex<double>*>(kernel.unknowns)});
  }
  substitute(device_, levels_, kernel);
}

template <class T>
void SparseTriangle<T>::solve(T alpha, Panel<const T> b, Panel<T> x, Count columns,
                              T* workspace) const {
  const Count n = levels_.size;
  for (Count first = 0; first < columns && n > 0; first += kWidestPanel) {
    const auto count = static_cast<int>(std::min<Count>(columns - first, kWidestPanel));
    const int width = width_for(count);
    const int shift = std::countr_zero<unsigned>(width);
    const Panel<const T> own_b{b.data + first * b.leading, nullptr, b.stride, b.leading};
    const Panel<T> own_x{x.data + first * x.leading, nullptr, x.stride, x.leading};
    // The rows of a level are scattered, so several columns are first copied to row-major order.
    const bool stages_b = count > 1 && b.leading != 1;
    const bool stages_x = count > 1 && x.leading != 1;
    const Panel<T> staged{workspace + (workspace_size(count) - n * width), nullptr, width, 1};
    const Panel<const T> read_staged{staged.data, nullptr, width, 1};
    if (stages_b) for_each(device_, n * width, CopyPanel<T>{own_b, staged, count, shift});
    Substitute<T> kernel = substitution(alpha, stages_b ? read_staged : own_b,
                                        stages_x ? staged : own_x, count, workspace);
    kernel.b.rows = kernel.x.rows = order_.data();
    run(kernel);
    if (stages_x) for_each(device_, n * width, CopyPanel<T>{read_staged, own_x, count, shift});
  }
}

template <class T>
void SparseTriangle<T>::solve_by_position(Panel<const T> b, Panel<T> x, int columns,
                                          T* unknowns) const {
  run(substitution(T(1), b, x, columns, unknowns));
}

template <class T>
void SparseTriangle<T>::sweep(Panel<const T> b, Panel<T> x, int columns, const T* guess,
                              T* unknowns) const {
  Substitute<T> kernel = substitution(T(1), b, x, columns, unknowns);
  kernel.known = guess;
  if (guess == nullptr) kernel.lanes_per_row = 1;
  substitute(device_, Levels{levels_.size, 1}, kernel);
}

#define STRAKE_INSTANTIATE(T) template class SparseTriangle<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
