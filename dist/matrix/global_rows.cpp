#include "dist/matrix/global_rows.hpp"

#include <utility>

#include "core/formats/ordering.hpp"
#include "dist/matrix/routing.hpp"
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
  EntryPieces<T> pieces = route_entries<T>(runtime.comm(), owners, [&] {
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
  const int rank = runtime.comm().rank();
  return assemble_rows(runtime.device(), std::move(pieces), owners.first(rank),
                       to_index(owners.size(rank), "rows"), true);
}

}  // namespace

template <class T>
GlobalRows<T> rows_under(const Partition& owners, const DistMatrix<T>& a) {
  if (owners == a.rows) return rows_of(a);
  return send_rows(a.runtime, rows_of(a), a.first_row(), owners, false);
}

template <class T>
GlobalRows<T> transposed_rows(const DistMatrix<T>& a, bool conjugates) {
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
  return rows;
}

#define STRAKE_INSTANTIATE(T)                                                \
  template GlobalRows<T> rows_under(const Partition&, const DistMatrix<T>&); \
  template GlobalRows<T> transposed_rows(const DistMatrix<T>&, bool);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
