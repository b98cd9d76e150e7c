#pragma once

#include <cmath>

#include "core/multivector.hpp"
#include "core/vector_space.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

/// An orthonormal basis Q of a few distributed vectors, by modified Gram-Schmidt. Every projection
/// is made twice, since once leaves ε times the part that it removes. All calls are collective.
template <class T>
class OrthonormalBasis {
 public:
  /// A vector that lies within √ε of the span of those before it is left out.
  OrthonormalBasis(VectorSpace& space, MultiVectorView<const T> vectors)
      : space_(space), basis_(space.device(), space.size(), vectors.columns) {
    space.communicator().check_errors();
    for (Count j = 0; j < vectors.columns; ++j) {
      T* q = basis_[size_];
      space.each(Copy<T>{vectors[j], q});
      const double before = space.norm(q);
      remove_from(q);
      const double after = space.norm(q);
      if (!(after > std::sqrt(kEpsilon<T>) * before)) continue;
      space.each(Scale<T>{from_parts<T>(1 / after, 0), q});
      ++size_;
    }
  }

  [[nodiscard]] Count size() const { return size_; }

  /// x −= Q·Qᴴ·x
  void remove_from(T* x) const {
    for (Count k = 0; k < 2 * size_; ++k) {
      const T* q = basis_[k % size_];
      space_.each(Axpy<T>{static_cast<T>(-1.0 * space_.dot<T>(q, x)), q, x});
    }
  }

 private:
  VectorSpace& space_;
  MultiVector<T> basis_;
  Count size_ = 0;
};

}  // namespace strake::detail
