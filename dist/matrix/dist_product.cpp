#include "dist/matrix/dist_product.hpp"

#include "kernels/fail.hpp"
#include "kernels/sparse/products.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
DistProduct<T>::DistProduct(const DistMatrix<T>& matrix, StorageChoice choice)
    : matrix_(matrix),
      device_(matrix.runtime.device()),
      local_(stored(choice)),
      halo_(device_, matrix.split.halo.view()),
      outgoing_(device_, matrix.sent_elements.size()),
      incoming_(device_, matrix.split.halo_columns.size()),
      residual_sums_(device_, incoming_.size() > 0 ? matrix.local_rows() : 0) {
  if (matrix.local_remainders.size() > 0)
    local_schedule_.emplace(device_, matrix.split.local.view());
  Communicator& communicator = matrix.runtime.communicator();
  if (outgoing_.size() + incoming_.size() > 0) {
    exchange_ = communicator.connect(matrix.routes, sizeof(T), outgoing_.data(), incoming_.data());
  }
  communicator.check_errors();
}

template <class T>
Storage<T> DistProduct<T>::stored(StorageChoice choice) const {
  return {device_, matrix_.split.local.view(), choice, matrix_.first_row(),
          static_cast<Index>(matrix_.local_columns())};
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
  halo_.set_values(device_, split.halo.view());
  local_schedule_.reset();
  if (matrix_.local_remainders.size() > 0) local_schedule_.emplace(device_, split.local.view());
  matrix_.runtime.communicator().check_errors();
}

template <class T>
template <class K>
void DistProduct<T>::each_row(K kernel) {
  for_each(device_, outgoing_.size(),
           Gather<T>{matrix_.sent_elements.data(), kernel.x, outgoing_.data()});
  if (exchange_) exchange_->start();
  local_.each_row(kernel);
  if (exchange_) exchange_->finish();
  kernel.x = incoming_.data();
  kernel.adds = true;
  if (incoming_.size() > 0) for_each_row(device_, halo_.view(), kernel);
}

template <class T>
void DistProduct<T>::reserve(int columns) {
  block_exchange_.reset();
  block_halo_ = {};
  if (columns == 1) return;
  block_exchange_.emplace(device_, matrix_.runtime.communicator(), matrix_.routes,
                          matrix_.sent_elements.data(), columns);
  block_halo_ = {device_, incoming_.size(), columns};
}

template <class T>
template <class Make>
void DistProduct<T>::each_row(MultiVectorView<const T> x, Make make) {
  if (x.columns == 1) return each_row(make(0));
  if (!block_exchange_ || x.columns != block_halo_.columns)
    fail(ErrorCode::internal, "a product was given columns that were not reserved");
  block_exchange_->start(x);
  local_.each_row(x.columns, make);
  block_exchange_->finish(block_halo_);
  if (incoming_.size() == 0) return;
  for_each_row(device_, halo_.view(), x.columns, [&](Count j) {
    auto kernel = make(j);
    kernel.x = block_halo_[j];
    kernel.adds = true;
    return kernel;
  });
}

template <class T>
void DistProduct<T>::apply(MultiVectorView<const T> x, MultiVectorView<T> y) {
  each_row(x, [&](Count j) { return Product<T>{x[j], y[j]}; });
}

template <class T>
void DistProduct<T>::apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y,
                                   MultiVectorView<const T> w, double* dots) {
  each_row(x, [&](Count j) { return ProductDot<T>{x[j], y[j], w[j], dots + j * kParts<T>}; });
}

template <class T>
void DistProduct<T>::residual(const Wide<T>* b, const T* x, Wide<T>* r) {
  each_row(Residual<T>{x, b, r, residual_sums_.data()});
  const auto subtract = [&](BalancedView<T> block, const Buffer<T>& remainders, const T* operand) {
    block.csr.values = remainders.data();
    if (remainders.size() > 0) for_each_row(device_, block, Residual<T>{operand, r, r, nullptr});
  };
  if (local_schedule_) subtract(local_schedule_->view(), matrix_.local_remainders, x);
  subtract(halo_.view(), matrix_.halo_remainders, incoming_.data());
}

template <class T>
void DistProduct<T>::apply_magnitudes(const T* x, Wide<T>* y) {
  each_row(MagnitudeProduct<T>{x, y});
}

#define STRAKE_INSTANTIATE(T) template class DistProduct<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
