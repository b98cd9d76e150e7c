#pragma once

#include <optional>
#include <string_view>

#include "core/operator.hpp"
#include "core/triangular/sparse_triangle.hpp"

namespace strake::detail {

/// The rows in the order that a value of the option ordering names. It is empty for "natural".
Buffer<Index> elimination_order(Device& device, const CsrPattern& a, Index entries,
                                std::string_view ordering);

/// Solves with L·U, whose two triangles share a matrix. L has a unit diagonal, which is not stored.
template <class T>
class TriangularFactors final : public Preconditioner<T> {
 public:
  /// `order` has the row of A that each row of the factors stands for, unless it is empty. With
  /// `is_adjoint` it solves with (L·U)ᴴ = Uᴴ·Lᴴ instead.
  TriangularFactors(Device& device, const CsrPattern& pattern, Index entries,
                    const Buffer<Index>& order, std::optional<int> sweeps, bool is_adjoint);

  /// No pivot may be zero.
  void set_values(const T* values);
  [[nodiscard]] const SparseTriangle<T>& lower() const { return lower_; }

  void reserve(int columns) override;
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override;

 private:
  void solve(const SparseTriangle<T>& factor, Panel<const T> b, Panel<T> x, int columns,
             T* unknowns);

  Device& device_;
  std::optional<int> sweeps_;
  SparseTriangle<T> lower_;
  SparseTriangle<T> upper_;
  // By the positions of L, of U and of U. What lies between the two solves stays in L's order.
  Buffer<Index> operand_rows_;
  Buffer<Index> middle_rows_;
  Buffer<Index> result_rows_;
  Buffer<T> middle_;
  Buffer<T> unknowns_;
  Buffer<T> guess_;
};

}  // namespace strake::detail
