#include "dist/toolbox/operations.hpp"

#include <utility>

#include "core/formats/ordering.hpp"
#include "core/formats/stored.hpp"
#include "dist/io/routing.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Sends rows to their owners under `owners`, as they are or as columns.
template <class T>
GlobalRows<T> send_rows(Runtime& runtime, const GlobalRows<T>& rows, Count first_row,
                        const Partition& owners, bool as_columns) {
  constexpr Count kPieceEntries = 1 << 18;
  const std::vector<Index> offsets = rows.offsets.to_host();
  Count sent = 0;
  Count row = 0;
  EntryPieces<T> pieces = route_entries<T>(runtime.team(), owners, [&] {
    const Count count = std::min(kPieceEntries, rows.entries() - sent);
    const std::vector<Count> columns = rows.columns.to_host(sent, count);
    const std::vector<T> values = rows.values.to_host(sent, count);
    std::vector<Entry<T>> piece(count);
    for (Count e = 0; e < count; ++e, ++sent) {
      while (offsets[row + 1] <= sent) ++row;
      piece[e] = {first_row + row, columns[e], values[e]};
      if (as_columns) std::swap(piece[e].row, piece[e].column);
    }
    return piece;
  });
  const int rank = runtime.team().rank();
  return assemble_rows(runtime.device(), std::move(pieces), owners.first(rank),
                       to_index(owners.size(rank), "rows"), true);
}

/// Those rows of `b` that this rank has of `a`.
template <class T>
GlobalRows<T> rows_beside(const DistMatrix<T>& a, const DistMatrix<T>& b) {
  if (&a.runtime != &b.runtime)
    fail(ErrorCode::invalid_argument, "the two matrices belong to different contexts");
  if (a.rows.total() != b.rows.total() || a.columns.total() != b.columns.total()) {
    fail(ErrorCode::invalid_input, "the shapes differ: {} x {} and {} x {}", a.rows.total(),
         a.columns.total(), b.rows.total(), b.columns.total());
  }
  return a.rows == b.rows ? rows_of(b)
                          : send_rows(a.runtime, rows_of(b), b.first_row(), a.rows, false);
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
DistMatrix<T> transpose(const DistMatrix<T>& a, bool conjugates) {
  Device& device = a.runtime.device();
  const auto columns = static_cast<Index>(a.local_columns());
  const GlobalRows<T> halo = globalised(device, a.split.halo.view(), a.split.local.rows(),
                                        {a.split.halo_columns.data(), 0});
  GlobalRows<T> arrived = send_rows(a.runtime, halo, a.first_row(), a.columns, true);
  GlobalRows<T> own = globalised(device, transposed(device, a.split.local.view(), columns).view(),
                                 columns, {nullptr, a.first_row()});
  GlobalRows<T> rows = interleaved(device, std::move(own), std::move(arrived));
  if (conjugates && kIsComplex<T>)
    for_each(device, rows.entries(), Conjugate<T>{rows.values.data()});
  return {a.runtime, a.columns, a.rows.total(), std::move(rows)};
}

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
  a.runtime.team().sum_each(squares);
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
  template DistMatrix<T> transpose(const DistMatrix<T>&, bool);             \
  template DistMatrix<T> keep(const DistMatrix<T>&, Kept);                  \
  template DistMatrix<T> merge(const DistMatrix<T>&, const DistMatrix<T>&); \
  template double distance(const DistMatrix<T>&, const DistMatrix<T>&);     \
  template DistMatrix<T> round_trip(const DistMatrix<T>&, const Format&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
