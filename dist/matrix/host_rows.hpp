// A copy of a rank's rows on the host, to be scaled or renumbered. All calls are collective.
#pragma once

#include <span>
#include <vector>

#include "core/formats/host_csr.hpp"
#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/halo_plan.hpp"

namespace strake::detail {

/// Fetches some elements of a host vector that is partitioned by `owners`. `wanted` holds global
/// indices in ascending order.
template <class V>
std::vector<V> fetch_elements(HostCommunicator& comm, const Partition& owners,
                              const std::vector<V>& own, std::span<const Count> wanted) {
  std::vector<std::vector<V>> answers;
  for (const std::vector<Index>& asked : comm.all_to_all(halo_requests(wanted, owners))) {
    answers.emplace_back();
    for (const Index place : asked) answers.back().push_back(own[place]);
  }
  std::vector<V> elements;
  for (const std::vector<V>& part : comm.all_to_all(std::move(answers)))
    elements.insert(elements.end(), part.begin(), part.end());
  return elements;
}

/// The matrix is square, and must outlive it. The own columns are numbered first, and then the
/// ghosts. The values are as they were given, before any rounding.
template <class T>
struct HostRows : HostCsr<Wide<T>> {
  explicit HostRows(const DistMatrix<T>& matrix);

  [[nodiscard]] Count global(Index column) const {
    return column < this->rows() ? source.first_row() + column : halo[column - this->rows()];
  }

  /// Appends the halo's elements to the rank's own.
  template <class V>
  [[nodiscard]] std::vector<V> extended(std::vector<V> own) const {
    const std::vector<V> others = fetch_elements(source.runtime.comm(), source.rows, own, halo);
    own.insert(own.end(), others.begin(), others.end());
    return own;
  }

  /// The largest magnitude in each own column, over all ranks' rows.
  [[nodiscard]] std::vector<double> column_maxima() const;
  /// A ← diag(row_factors)·A·diag(column_factors). Both have an element for each own row.
  void scale(const std::vector<double>& row_factors, const std::vector<double>& column_factors);
  /// The matrix with new global numbers for the own rows and columns. An empty list keeps the old
  /// numbers.
  [[nodiscard]] DistMatrix<T> renumbered(const Partition& owners,
                                         const std::vector<Count>& new_rows,
                                         const std::vector<Count>& new_columns) const;

  const DistMatrix<T>& source;
  std::vector<Count> halo;
};

}  // namespace strake::detail
