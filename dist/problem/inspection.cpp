#include "dist/problem/inspection.hpp"

#include "kernels/sparse/row_sizes.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
RowSizes<T>::RowSizes(const DistMatrix<T>& matrix)
    : values(matrix.runtime.device(), matrix.local_rows()),
      device_(matrix.runtime.device()),
      maxima_(matrix.runtime) {}

template <class T>
void RowSizes<T>::measure(SystemOperator<T>& product, Buffer<T>& ones) {
  using Range = FindSizeRange<Wide<T>>;
  for_each(device_, ones.size(), Fill<T>{T(1), ones.data()});
  product.apply_magnitudes(ones.data(), values.data());
  const auto found = maxima_(values.size(), Range{values.data()});
  largest = found[Range::kLargest];
  smallest = largest > 0 ? 1 / found[Range::kInverseOfSmallest] : 0;
  has_empty_row = found[Range::kHasEmptyRow] > 0;
}

template <class T>
const RowSizes<T>& Inspection<T>::sizes() {
  if (sizes_) return *sizes_;
  RowSizes<T> measured(matrix);
  Buffer<T> ones(matrix.runtime.device(), matrix.local_columns());
  matrix.runtime.comm().check_errors();
  measured.measure(product, ones);
  return sizes_.emplace(std::move(measured));
}

template <class T>
bool Inspection<T>::may_be_definite() {
  if (!may_be_definite_) {
    may_be_definite_ =
        diagonal.has_one_sign && is_nearly_hermitian(matrix, product, diagonal.entries);
  }
  return *may_be_definite_;
}

template <class T>
const Dominance& Inspection<T>::dominance() {
  if (dominance_) return *dominance_;
  Dominance all = dominance_of(matrix, diagonal.entries, sizes().values);
  all.clearly_dominant -= fixed_;
  return dominance_.emplace(all);
}

template <class T>
bool Inspection<T>::is_m_matrix() {
  if (dominance().not_dominant > 0) return false;
  Device& device = matrix.runtime.device();
  const Count rows = matrix.local_rows();
  Buffer<T> ones(device, rows);
  Buffer<T> sums(device, rows);
  GlobalMaxima maxima(matrix.runtime);
  matrix.runtime.comm().check_errors();
  for_each(device, rows, Fill<T>{T(1), ones.data()});
  product.apply({ones.data()}, {sums.data()});
  constexpr double kNegligibleShare = 1e-3;
  return maxima(rows, FindPositiveCouplings<T>{diagonal.entries.data(), sizes().values.data(),
                                               sums.data()})[0] < kNegligibleShare;
}

#define STRAKE_INSTANTIATE(T) \
  template class RowSizes<T>; \
  template class Inspection<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
