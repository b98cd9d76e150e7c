#include "dist/toolbox/operations.hpp"

#include <utility>

#include "core/formats/stored.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Those rows of `b` that this rank has of `a`.
template <class T>
GlobalRows<T> rows_beside(const DistMatrix<T>& a, const DistMatrix<T>& b) {
  if (&a.runtime != &b.runtime)
    fail(ErrorCode::invalid_argument, "the two matrices belong to different contexts");
  if (a.rows.total() != b.rows.total() || a.columns.total() != b.columns.total()) {
    fail(ErrorCode::invalid_input, "the shapes differ: {} x {} and {} x {}", a.rows.total(),
         a.columns.total(), b.rows.total(), b.columns.total());
  }
  return rows_under(a.rows, b);
}

template <class T>
Csr<T> there_and_back(Device& device, const Csr<T>& block, Count columns, const Format& format) {
  const Stored<T> there = from_csr(device, block.view(), static_cast<Index>(columns), format);
  Csr<T> back = to_csr(device, there.arrays());
  back.row_ids = Buffer<Index>::copy_of(device, block.row_ids.data(), block.row_ids.size());
  return back;
}

}  // namespace

template <class T>
DistMatrix<T> keep(const DistMatrix<T>& a, Kept kept) {
  EntryFilter filter{.keeps_zeros = kept != Kept::nonzeros};
  if (kept == Kept::lower) filter.highest_diagonal = a.first_row();
  if (kept == Kept::upper) filter.lowest_diagonal = a.first_row();
  return with_rows(a, filtered(a.runtime.device(), rows_of(a), filter));
}

template <class T>
DistMatrix<T> merge(const DistMatrix<T>& lower, const DistMatrix<T>& upper) {
  Device& device = lower.runtime.device();
  GlobalRows<T> above =
      filtered(device, rows_beside(lower, upper), {.lowest_diagonal = lower.first_row()});
  GlobalRows<T> below =
      filtered(device, rows_of(lower), {.highest_diagonal = lower.first_row() - 1});
  return with_rows(lower, interleaved(device, std::move(below), std::move(above)));
}

template <class T>
double distance(const DistMatrix<T>& a, const DistMatrix<T>& b) {
  const GlobalRows<T> other = rows_beside(a, b);
  auto squares = difference_squares(a.runtime.device(), rows_of(a), other);
  a.runtime.comm().sum_each(squares);
  return ScaledSquares::norm(squares);
}

template <class T>
DistMatrix<T> round_trip(const DistMatrix<T>& a, const Format& format) {
  Device& device = a.runtime.device();
  const Buffer<Count>& halo_columns = a.split.halo_columns;
  const SplitRows<T> back{there_and_back(device, a.split.local, a.local_columns(), format),
                          there_and_back(device, a.split.halo, halo_columns.size(), format),
                          Buffer<Count>::copy_of(device, halo_columns.data(), halo_columns.size())};
  return with_rows(a, joined(device, back, a.first_column()));
}

#define STRAKE_INSTANTIATE(T)                                               \
  template DistMatrix<T> keep(const DistMatrix<T>&, Kept);                  \
  template DistMatrix<T> merge(const DistMatrix<T>&, const DistMatrix<T>&); \
  template double distance(const DistMatrix<T>&, const DistMatrix<T>&);     \
  template DistMatrix<T> round_trip(const DistMatrix<T>&, const Format&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
