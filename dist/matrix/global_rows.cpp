#include "dist/matrix/global_rows.hpp"

#include <utility>

#include "dist/matrix/routing.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
template <class T>
GlobalRows<T> rows_under(const Partition& owners, const DistMatrix<T>& a) {
  GlobalRows<T> rows = rows_of(a);
  if (owners == a.rows) return rows;
  // The entries pass through the host in pieces, which bounds the size of one round of messages.
  constexpr Count kPieceEntries = 1 << 18;
  const std::vector<Index> offsets = rows.offsets.to_host();
  Count sent = 0;
  Count row = 0;
  EntryPieces<T> pieces = route_entries<T>(a.runtime.comm(), owners, [&] {
    const Count count = std::min(kPieceEntries, rows.entries() - sent);
    const std::vector<Count> columns = rows.columns.to_host(sent, count);
    const std::vector<T> values = rows.values.to_host(sent, count);
    std::vector<Entry<T>> piece(count);
    for (Count e = 0; e < count; ++e, ++sent) {
      while (offsets[row + 1] <= sent) ++row;
      piece[e] = {a.first_row() + row, columns[e], values[e]};
    }
    return piece;
  });
  return assemble_rows(a.runtime.device(), std::move(pieces), owners.first(a.rank()),
                       to_index(owners.size(a.rank()), "rows"), true);
}

#define STRAKE_INSTANTIATE(T) \
  template GlobalRows<T> rows_under(const Partition&, const DistMatrix<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
