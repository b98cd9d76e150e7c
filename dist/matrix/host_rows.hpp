// A rank's rows on the host, to be scaled or renumbered. All is collective.
#pragma once

#include <span>
#include <vector>

#include "core/formats/host_csr.hpp"
#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/halo_plan.hpp"

namespace strake::detail {

/// The elements `wanted`, which are global and ascending, of a vector that is dealt by `owners`.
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

/// Of a square matrix, which must outlive it. The columns count the rank's own, and then its halo.
/// The values are as they were given, before any rounding.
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

  /// The largest magnitude in each own column, on all ranks.
  [[nodiscard]] std::vector<double> column_maxima() const;
  /// Both have an element for each own row.
  void scale(const std::vector<double>& row_factors, const std::vector<double>& column_factors);
  /// The matrix with new global numbers for the own rows and columns. Empty numbers stay as they
  /// are.
  [[nodiscard]] DistMatrix<T> renumbered(const Partition& owners,
                                         const std::vector<Count>& new_rows,
                                         const std::vector<Count>& new_columns) const;

  const DistMatrix<T>& source;
  std::vector<Count> halo;
};

}  // namespace strake::detail
