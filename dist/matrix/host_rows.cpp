#include "dist/matrix/host_rows.hpp"

#include "dist/matrix/routing.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

template <class T>
void append_row(const HostCsr<T>& block, const std::vector<T>& remainders, Index row, Index shift,
                HostCsr<Wide<T>>& rows) {
  for (Index e = block.offsets[row]; e < block.offsets[row + 1]; ++e) {
    rows.append(block.columns[e] + shift,
                widen(block.values[e]) + widen(remainders.empty() ? T{} : remainders[e]));
  }
}

}  // namespace

template <class T>
HostRows<T>::HostRows(const DistMatrix<T>& matrix)
    : source(matrix), halo(matrix.split.halo_columns.to_host()) {
  Device& device = matrix.runtime.device();
  const HostCsr<T> local(device, matrix.split.local.view());
  const HostCsr<T> outer(device, matrix.split.halo.view());
  const std::vector<Index> outer_rows = matrix.split.halo.row_ids.to_host();
  const std::vector<T> local_remainders = matrix.local_remainders.to_host();
  const std::vector<T> outer_remainders = matrix.halo_remainders.to_host();
  to_index(local.rows() + std::ssize(halo), "rows and ghosts");
  this->columns.reserve(to_index(Count{local.entries()} + outer.entries(), "entries"));
  this->values.reserve(this->columns.capacity());
  for (Index row = 0, stored = 0; row < local.rows(); ++row) {
    append_row(local, local_remainders, row, 0, *this);
    if (stored < outer.rows() && outer_rows[stored] == row)
      append_row(outer, outer_remainders, stored++, local.rows(), *this);
    this->end_row();
  }
}

template <class T>
std::vector<double> HostRows<T>::column_maxima() const {
  const Index own = this->rows();
  std::vector<double> maxima(own + halo.size());
  for (Index e = 0; e < this->entries(); ++e) {
    double& largest = maxima[this->columns[e]];
    largest = std::max(largest, magnitude(this->values[e]));
  }
  HostCommunicator& comm = source.runtime.comm();
  EntryPieces<double> offers(comm.size());
  for (Index k = 0; k < std::ssize(halo); ++k)
    offers[source.rows.owner(halo[k])].push_back({0, halo[k], maxima[own + k]});
  maxima.resize(own);
  for (const auto& part : comm.all_to_all(std::move(offers))) {
    for (const Entry<double>& offer : part) {
      double& largest = maxima[offer.column - source.first_row()];
      largest = std::max(largest, offer.value);
    }
  }
  return maxima;
}

template <class T>
void HostRows<T>::scale(const std::vector<double>& row_factors,
                        const std::vector<double>& column_factors) {
  const std::vector<double> factors = extended(column_factors);
  for (Index row = 0; row < this->rows(); ++row) {
    for (Index e = this->offsets[row]; e < this->offsets[row + 1]; ++e)
      this->values[e] = factors[this->columns[e]] * (row_factors[row] * this->values[e]);
  }
}

template <class T>
DistMatrix<T> HostRows<T>::renumbered(const Partition& owners, const std::vector<Count>& new_rows,
                                      const std::vector<Count>& new_columns) const {
  constexpr std::size_t kPieceEntries = 1 << 18;
  Runtime& runtime = source.runtime;
  HostCommunicator& comm = runtime.comm();
  const std::vector<Count> names =
      comm.any(!new_columns.empty()) ? extended(new_columns) : new_columns;
  Index row = 0;
  EntryPieces<Wide<T>> pieces = route_entries<Wide<T>>(comm, owners, [&] {
    std::vector<Entry<Wide<T>>> piece;
    for (; row < this->rows() && piece.size() < kPieceEntries; ++row) {
      this->each_entry(row, [&](Index column, Wide<T> value) {
        piece.push_back({new_rows.empty() ? global(row) : new_rows[row],
                         names.empty() ? global(column) : names[column], value});
      });
    }
    return piece;
  });
  return DistMatrix<T>(DistMatrix<Wide<T>>(
      runtime, owners, owners.total(),
      assemble_rows(runtime.device(), std::move(pieces), owners.first(comm.rank()),
                    to_index(owners.size(comm.rank()), "rows"))));
}

#define STRAKE_INSTANTIATE(T) template struct HostRows<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
