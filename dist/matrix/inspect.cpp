#include "dist/matrix/inspect.hpp"

#include "kernels/sparse/diagonal.hpp"
#include "kernels/sparse/fingerprint.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// The totals of a kernel on every rank's local block, plus those of another on its halo block.
template <class T, class K>
Sums<K::kSums> sum_over_blocks(const DistMatrix<T>& matrix, Count local_size, const K& on_local,
                               Count halo_size, const K& on_halo) {
  auto sums = reduce_to_host(matrix.runtime.device(), local_size, on_local);
  const auto halo_sums = reduce_to_host(matrix.runtime.device(), halo_size, on_halo);
  for (int s = 0; s < K::kSums; ++s) sums[s] += halo_sums[s];
  matrix.runtime.comm().sum_each(sums);
  return sums;
}

/// Counts of rows in a product with a comb, which is a vector with a 1 in every `period`-th place;
/// see CountUncancelled.
struct CombProduct {
  Count reached;
  Count uncancelled;
};

template <class T>
CombProduct multiply_comb(const DistMatrix<T>& matrix, SystemOperator<T>& product, int period,
                          double tolerance) {
  VectorSpace space(matrix.runtime.device(), matrix.runtime.communicator(), matrix.local_rows());
  Buffer<T> comb = space.vector<T>();
  Buffer<T> sums = space.vector<T>();
  Buffer<Wide<T>> sizes = space.vector<Wide<T>>();
  space.communicator().check_errors();
  space.each(FillPeriodicOnes<T>{matrix.first_row(), period, comb.data()});
  product.apply({comb.data()}, {sums.data()});
  product.apply_magnitudes(comb.data(), sizes.data());
  const auto counts = space.totals(CountUncancelled<T>{sums.data(), sizes.data(), tolerance});
  return {static_cast<Count>(counts[0]), static_cast<Count>(counts[1])};
}

/// Vectors to test an operator with. The ranks must check for errors before using them.
template <class T>
struct Probes {
  Probes(Device& device, Count size) : u(device, size), v(device, size), image(device, size) {}

  /// |uᴴ(Av) − (Au)ᴴv| for seeded random u and v, scaled by the diagonal unless that is null.
  double skewness(VectorSpace& space, Operator<T>& map, Count first_row, const T* diagonal) {
    space.each(FillRandom<T>{1, first_row, u.data()});
    space.each(FillRandom<T>{2, first_row, v.data()});
    if (diagonal != nullptr) {
      space.each(DivideBySqrtDiagonal<T>{diagonal, u.data()});
      space.each(DivideBySqrtDiagonal<T>{diagonal, v.data()});
    }
    map.apply({v.data()}, {image.data()});
    const Wide<T> forwards = space.dot(u.data(), image.data());
    map.apply({u.data()}, {image.data()});
    return magnitude(forwards - space.dot(image.data(), v.data()));
  }

  Buffer<T> u;
  Buffer<T> v;
  Buffer<T> image;  ///< It ends as Au.
};

}  // namespace

template <class T>
MatrixDiagonal<T> diagonal_of(const DistMatrix<T>& matrix) {
  Device& device = matrix.runtime.device();
  const SplitRows<T>& split = matrix.split;
  const Count length = std::min(matrix.rows.total(), matrix.columns.total());
  Buffer<T> entries(device, std::clamp<Count>(length - matrix.first_row(), 0, matrix.local_rows()));
  auto counts = reduce_to_host(
      device, entries.size(),
      ExtractDiagonal<T>{split.local.view(), split.halo.view(), split.halo_columns.data(),
                         static_cast<Index>(split.halo_columns.size()), matrix.first_row(),
                         matrix.first_column(), entries.data()});
  matrix.runtime.comm().sum_each(counts);
  const auto [zeros, positive, negative] = counts;
  return {std::move(entries), static_cast<Count>(zeros),
          static_cast<Count>(std::max(positive, negative)) == length,
          positive >= negative ? 1 : -1};
}

template <class T>
double frobenius_norm(const DistMatrix<T>& matrix) {
  const Buffer<T>& local = matrix.split.local.values;
  const Buffer<T>& halo = matrix.split.halo.values;
  return ScaledSquares::norm(sum_over_blocks(matrix, local.size(), NormSquares<T>{local.data()},
                                             halo.size(), NormSquares<T>{halo.data()}));
}

template <class T>
Dominance dominance_of(const DistMatrix<T>& matrix, const Buffer<T>& diagonal,
                       const Buffer<Wide<T>>& row_sizes) {
  auto counts = reduce_to_host(matrix.runtime.device(), diagonal.size(),
                               CountDominance<T>{diagonal.data(), row_sizes.data()});
  matrix.runtime.comm().sum_each(counts);
  return {static_cast<Count>(counts[0]), static_cast<Count>(counts[1])};
}

template <class T>
bool annihilates_constants(const DistMatrix<T>& matrix, SystemOperator<T>& product) {
  return multiply_comb(matrix, product, 1, 8 * kEpsilon<T>).uncancelled == 0;
}

template <class T>
bool annihilates_translation(const DistMatrix<T>& matrix, SystemOperator<T>& product,
                             int node_size) {
  constexpr double kFewDigits = 1e-4;  // Files often hold values with only a few digits.
  const CombProduct rows = multiply_comb(matrix, product, node_size, kFewDigits);
  const bool couples_directions = 2 * rows.reached * node_size > 3 * matrix.rows.total();
  return couples_directions && 2 * rows.uncancelled < rows.reached;
}

template <class T>
ExactSymmetry exact_symmetry(const DistMatrix<T>& matrix) {
  if (matrix.rows.total() != matrix.columns.total()) return {false, false};
  const SplitRows<T>& split = matrix.split;
  const auto sums = sum_over_blocks(
      matrix, split.local.rows(),
      HashAsymmetry<T>{{split.local.view(), matrix.first_row(), matrix.first_column(), nullptr}},
      split.halo.rows(),
      HashAsymmetry<T>{{split.halo.view(), matrix.first_row(), 0, split.halo_columns.data()}});
  constexpr int kPieces = Fingerprint::kSums;
  const auto vanishes = [&](int first) {
    return std::count(&sums[first], &sums[first] + kPieces, 0.0) == kPieces;
  };
  return {vanishes(0), vanishes(kPieces)};
}

template <class T>
bool is_nearly_hermitian(const DistMatrix<T>& matrix, Operator<T>& product,
                         const Buffer<T>& diagonal) {
  Probes<T> probes(matrix.runtime.device(), matrix.local_rows());
  VectorSpace space(matrix.runtime.device(), matrix.runtime.communicator(), matrix.local_rows());
  // After that scaling, each row adds a random term of about 1.
  const double typical = std::sqrt(static_cast<double>(matrix.rows.total()));
  return probes.skewness(space, product, matrix.first_row(), diagonal.data()) <=
         std::max(1e-12, 8 * kEpsilon<T>) * typical;
}

template <class T>
bool acts_hermitian(VectorSpace& space, Operator<T>& map, Count first_row) {
  constexpr double kSlack = 1e-4;  // A preconditioner may work in single precision.
  Probes<T> probes(space.device(), space.size());
  space.communicator().check_errors();
  const double skew = probes.skewness(space, map, first_row, nullptr);
  return skew <= kSlack * space.norm(probes.image.data());
}

#define STRAKE_INSTANTIATE(T)                                                                      \
  template MatrixDiagonal<T> diagonal_of(const DistMatrix<T>&);                                    \
  template double frobenius_norm(const DistMatrix<T>&);                                            \
  template Dominance dominance_of(const DistMatrix<T>&, const Buffer<T>&, const Buffer<Wide<T>>&); \
  template bool annihilates_constants(const DistMatrix<T>&, SystemOperator<T>&);                   \
  template bool annihilates_translation(const DistMatrix<T>&, SystemOperator<T>&, int);            \
  template ExactSymmetry exact_symmetry(const DistMatrix<T>&);                                     \
  template bool acts_hermitian(VectorSpace&, Operator<T>&, Count);                                 \
  template bool is_nearly_hermitian(const DistMatrix<T>&, Operator<T>&, const Buffer<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
