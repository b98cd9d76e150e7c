// Between the reference's matrices and DistMatrix, for tests below the public interface.
#pragma once

#include "core/formats/host_csr.hpp"
#include "tests/support/convert.hpp"

namespace strake::test {

/// In single precision it keeps the remainders.
template <class T>
DistMatrix<T> dist_matrix(const Reference& a, const Partition& rows, const Partition& columns) {
  using W = Wide<T>;
  const Rows<W> own(a, rows.first(comm().rank()), rows.end(comm().rank()));
  const std::vector<Index> offsets(own.offsets.begin(), own.offsets.end());
  return DistMatrix<T>(DistMatrix<W>(runtime(), rows, columns,
                                     GlobalRows<W>{Buffer<Index>::from_host(device(), offsets),
                                                   Buffer<Count>::from_host(device(), own.columns),
                                                   Buffer<W>::from_host(device(), own.values),
                                                   {}}));
}

/// `a` has the pattern of the matrix.
template <class T>
void set_values(DistMatrix<T>& matrix, const Reference& a) {
  matrix.copy_values(dist_matrix<T>(a, matrix.rows, matrix.columns));
}

/// The whole matrix with its remainders, on every rank.
template <class T>
Reference gathered(const DistMatrix<T>& matrix) {
  struct Term {
    Count row;
    Count column;
    Exact value;
  };
  std::vector<Term> own;
  const std::vector<Count> ghosts = matrix.halo.ghosts().to_host();
  for (const bool is_local : {true, false}) {
    const Csr<T>& block = is_local ? matrix.split.local : matrix.split.halo;
    const HostCsr<T> host(device(), block.view());
    const std::vector<Index> row_ids = block.row_ids.to_host();
    Column remainders = download(is_local ? matrix.local_remainders : matrix.halo_remainders);
    remainders.resize(host.entries());
    for (Index i = 0; i < host.rows(); ++i) {
      EXPECT_TRUE(std::ranges::is_sorted(host.row(i)));
      for (Index e = host.offsets[i]; e < host.offsets[i + 1]; ++e) {
        own.push_back({matrix.first_row() + (is_local ? i : row_ids[i]),
                       is_local ? matrix.first_column() + host.columns[e] : ghosts[host.columns[e]],
                       exact(host.values[e]) + remainders[e]});
      }
    }
  }
  Reference whole(matrix.rows.total(), matrix.columns.total());
  for (const Term& term : comm().concatenate(own)) whole.at(term.row, term.column) = term.value;
  EXPECT_EQ(whole.entries(), matrix.entries);
  return whole;
}

/// The same pattern with other values.
inline Reference with_random_values(Random& random, Reference a) {
  for (auto& row : a.rows) {
    for (auto& entry : row) entry.second = random.value();
  }
  return a;
}

inline Reference naive_product(const Reference& left, const Reference& right) {
  Reference product(left.size(), right.cols);
  for (Count i = 0; i < left.size(); ++i) {
    for (const auto& [k, factor] : left.rows[i]) {
      for (const auto& [j, value] : right.rows[k]) product.at(i, j) += factor * value;
    }
  }
  return product;
}

inline Reference naive_adjoint(const Reference& a) {
  Reference adjoint(a.cols, a.size());
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) adjoint.at(j, i) = std::conj(value);
  }
  return adjoint;
}

/// This rank's part of a vector.
inline Column own_part(const Column& whole, const Partition& owners) {
  return part_of(whole, owners.first(comm().rank()), owners.size(comm().rank()));
}

}  // namespace strake::test
