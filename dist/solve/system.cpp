#include "dist/solve/system.hpp"

namespace strake::detail {

template <class T>
System<T>::System(const DistMatrix<T>& a)
    : matrix(a),
      product(a, StorageChoice::csr),
      space(a.runtime.device(), a.runtime.communicator(), a.local_rows()),
      inspection_(std::make_unique<Inspection<T>>(a, product)) {}

template <class T>
void System<T>::replace_product(CallersFunction<T> function) {
  callers_product_ = std::make_unique<CallersOperator<T>>(matrix.runtime, space, matrix.first_row(),
                                                          std::move(function));
  estimated_sizes_ = std::make_unique<RowSizes<T>>(matrix);
  ones_ = space.vector<T>();
}

template <class T>
void System<T>::find_fixed_unknowns() {
  fixed_.reset();
  if (is_square() && !is_matrix_free()) fixed_ = FixedUnknowns<T>::find(given());
}

template <class T>
bool System<T>::take_new_values() {
  product.refresh();
  is_known_singular = false;
  inspection_ = std::make_unique<Inspection<T>>(matrix, product);
  if (is_matrix_free()) return true;
  given().sizes();  // A solve must not have to allocate them.
  if (fixed_) return fixed_->update(given());
  return !is_square() || FixedUnknowns<T>::find(given()) == nullptr;
}

template <class T>
void System<T>::begin_solve() {
  if (!is_matrix_free()) return;
  estimated_sizes_->measure(*callers_product_, ones_);
  is_known_singular = false;
}

#define STRAKE_INSTANTIATE(T) template class System<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
