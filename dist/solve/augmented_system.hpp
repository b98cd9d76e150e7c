// A least-squares problem as a square system, which any plan can solve. A tall A gives
//
//     [ I   A ] [ r ]   [ b ]
//     [ Aᴴ  0 ] [ x ] = [ 0 ]
//
// and a wide one the same with A and Aᴴ exchanged, for its solution of least norm. Unlike Aᴴr, this
// system stays well conditioned under any weights on the rows once it is scaled: a very heavy row
// simply becomes a constraint.
#pragma once

#include "dist/solve/system.hpp"

namespace strake::detail {

/// Each rank has its own rows of A, and then its own columns. All calls are collective.
template <class T>
class AugmentedSystem {
 public:
  explicit AugmentedSystem(System<T>& given);

  [[nodiscard]] const DistMatrix<T>& matrix() const { return *matrix_; }
  [[nodiscard]] DistVectors<Wide<T>> right_hand_side(MultiVectorView<const Wide<T>> b) const;
  /// Copies the given problem's unknowns out of a solution.
  void extract(MultiVectorView<const T> solution, MultiVectorView<T> x) const;

 private:
  const DistMatrix<T>& given_;
  Buffer<double> row_scales_;
  std::unique_ptr<DistMatrix<T>> matrix_;
};

}  // namespace strake::detail
