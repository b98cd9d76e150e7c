#include "dist/matrix/dist_product.hpp"

#include "kernels/sparse/products.hpp"
#include "kernels/vector/reductions.hpp"

namespace strake::detail {
namespace {

/// The same kernel for the halo block: it reads the ghosts, and adds to the local block's result.
template <class K, class T>
K on_ghosts(K kernel, const T* ghosts) {
  kernel.x = ghosts;
  kernel.adds = true;
  return kernel;
}

}  // namespace

template <class T>
DistProduct<T>::DistProduct(const DistMatrix<T>& matrix, StorageChoice choice)
    : matrix_(matrix),
      device_(matrix.runtime.device()),
      local_(stored(choice)),
      halo_(matrix.halo, matrix.split.halo.view()),
      residual_sums_(device_, matrix.halo.ghosts().size() > 0 ? matrix.local_rows() : 0) {
  if (matrix.local_remainders.size() > 0)
    local_schedule_.emplace(device_, matrix.split.local.view());
  matrix.runtime.communicator().check_errors();
}

template <class T>
Storage<T> DistProduct<T>::stored(StorageChoice choice) const {
  return {device_,
          matrix_.split.local.view(),
          choice,
          matrix_.first_row(),
          static_cast<Index>(matrix_.local_columns()),
          &matrix_.local_patterns};
}

template <class T>
void DistProduct<T>::store_as(StorageChoice choice) {
  local_ = stored(choice);
  matrix_.runtime.communicator().check_errors();
}

template <class T>
void DistProduct<T>::refresh() {
  const SplitRows<T>& split = matrix_.split;
  local_.set_values(split.local.view());
  halo_.set_values(split.halo.view());
  local_schedule_.reset();
  if (matrix_.local_remainders.size() > 0) local_schedule_.emplace(device_, split.local.view());
  matrix_.runtime.communicator().check_errors();
}

template <class T>
void DistProduct<T>::reserve(int columns) {
  halo_.reserve(columns);
}

template <class T>
template <class K>
const T* DistProduct<T>::each_row(const K& kernel) {
  return halo_.multiply_vector(
      kernel.x, [&] { local_.each_row(kernel); },
      [&](const T* ghosts) { return on_ghosts(kernel, ghosts); });
}

template <class T>
template <class Make>
void DistProduct<T>::each_row(MultiVectorView<const T> x, Make make) {
  halo_.multiply(
      x, [&] { local_.each_row(x.columns, make); },
      [&](Count j, const T* ghosts) { return on_ghosts(make(j), ghosts); });
}

template <class T>
void DistProduct<T>::apply(MultiVectorView<const T> x, MultiVectorView<T> y) {
  each_row(x, [&](Count j) { return Product<T>{x[j], y[j]}; });
}

template <class T>
void DistProduct<T>::apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y,
                                   MultiVectorView<const T> w, double* dots) {
  // A GPU multiplies blocks so much faster without a sum that a second pass is cheaper.
  if (device_.backend() == Backend::cuda && local_.has_blocks() && x.columns == 1) {
    apply(x, y);
    return reduce(device_, matrix_.local_rows(), Dot<T>{w[0], y[0]}, dots);
  }
  each_row(x, [&](Count j) { return ProductDot<T>{x[j], y[j], w[j], dots + j * kParts<T>}; });
}

template <class T>
void DistProduct<T>::residual(const Wide<T>* b, const T* x, Wide<T>* r) {
  const T* ghosts = each_row(Residual<T>{x, b, r, residual_sums_.data()});
  const auto subtract = [&](BalancedView<T> block, const Buffer<T>& remainders, const T* operand) {
    block.csr.values = remainders.data();
    if (remainders.size() > 0) for_each_row(device_, block, Residual<T>{operand, r, r, nullptr});
  };
  if (local_schedule_) subtract(local_schedule_->view(), matrix_.local_remainders, x);
  subtract(halo_.block(), matrix_.halo_remainders, ghosts);
}

template <class T>
void DistProduct<T>::apply_magnitudes(const T* x, Wide<T>* y) {
  each_row(MagnitudeProduct<T>{x, y});
}

#define STRAKE_INSTANTIATE(T) template class DistProduct<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
