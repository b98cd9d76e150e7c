// A preconditioner may be built for Ã = L·A·R in place of A, where L scales the rows and may
// permute them, and R scales the columns. R·M⁻¹·L then preconditions A, so the system stays as it
// was given.
#pragma once

#include <memory>
#include <vector>

#include "dist/matrix/dist_product.hpp"

namespace strake::detail {

/// All calls are collective.
template <class T>
class Preprocessed final : public Preconditioner<T> {
 public:
  struct Parts {
    DistMatrix<T> matrix;
    DistMatrix<T> left;
    Buffer<T> right;
    Count unmatched;  ///< See Matching.
  };

  /// Scales until every row's and column's largest entry is near 1. With `matches`, the first rank
  /// then gathers the entries' sizes, and finds the order of rows with the largest diagonal.
  static Parts prepare(const DistMatrix<T>& a, bool matches);

  explicit Preprocessed(Parts prepared);

  /// Takes M⁻¹, which is null for the identity.
  void wrap(std::unique_ptr<Preconditioner<T>> inner) { inner_ = std::move(inner); }

  void reserve(int columns) override;
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override;
  [[nodiscard]] bool is_heavy() const override { return inner_ && inner_->is_heavy(); }

  Parts parts;
  DistProduct<T> product;  ///< With Ã.

 private:
  DistProduct<T> left_;
  MultiVector<T> middle_;
  std::unique_ptr<Preconditioner<T>> inner_;
};

}  // namespace strake::detail
