// The benchmarks' inputs, and the host's reference arithmetic on them.
#pragma once

#include <string>
#include <vector>

#include "tests/bench/bench.hpp"

namespace strake::bench {

/// A file, a generator, or the seeded "random:N" and "skewed:N".
template <class T>
Matrix<T> load(const Session& session, const std::string& input);

/// The row that body(matrix) makes.
template <class Body>
Row with_matrix(const Session& session, char type, const std::string& input, Body body) {
  Row row = with_type(type, [&]<class T>(T /*zero*/) { return body(load<T>(session, input)); });
  row.input = input;
  return row;
}

/// This rank's rows on the host, with global columns.
template <class T>
struct HostMatrix {
  explicit HostMatrix(const DistMatrix<T>& matrix);

  /// ‖y − A·x‖₂ over all ranks, from this rank's parts of x and y, summed naively in double.
  [[nodiscard]] double distance_from_product(const std::vector<T>& x,
                                             const std::vector<T>& y) const;

  const DistMatrix<T>& source;
  std::vector<Index> offsets;
  std::vector<Index> columns;
  std::vector<T> values;
};

}  // namespace strake::bench
