// What the incomplete factorisations share: their options, and the solves with their factors.
#pragma once

#include "core/preconditioners/factors.hpp"
#include "dist/preconditioners/additive_schwarz.hpp"

namespace strake::detail {

/// Overlap costs the additive form iterations, and the restricted form is not Hermitian. So factors
/// that must be Hermitian get none.
inline void resolve_overlap(Options& options, bool is_hermitian) {
  resolve_auto(options, "overlap", is_hermitian ? 0 : 1);
}

/// L and U in one matrix, with the schedules for solving with L·U and, on request, its adjoint.
template <class T>
class LuFactors final : public Preconditioner<T> {
 public:
  /// Analyses the pattern of `lu`. `order` is as for TriangularFactors, and must outlive this.
  LuFactors(Device& device, Csr<T> lu, const Buffer<Index>& order, std::optional<int> sweeps)
      : device_(device),
        lu_(std::move(lu)),
        order_(order),
        sweeps_(sweeps),
        forward_(solver(false)) {}

  /// The caller computes the values in place, and then calls take_values().
  Csr<T>& matrix() { return lu_; }
  [[nodiscard]] const SparseTriangle<T>& lower() const { return forward_->lower(); }
  void take_values() {
    forward_->set_values(lu_.values.data());
    if (adjoint_) adjoint_->set_values(lu_.values.data());
  }
  [[nodiscard]] bool has_adjoint() const { return adjoint_ != nullptr; }

  void prepare_adjoint() override {
    if (adjoint_) return;
    auto made = solver(true);
    made->set_values(lu_.values.data());
    adjoint_ = std::move(made);
  }
  void reserve(int columns) override {
    forward_->reserve(columns);
    if (adjoint_) adjoint_->reserve(columns);
  }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { forward_->apply(x, y); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    adjoint_->apply(x, y);
  }

 private:
  std::unique_ptr<TriangularFactors<T>> solver(bool is_adjoint) {
    const CsrView<T> view = lu_.view();
    return std::make_unique<TriangularFactors<T>>(device_, view.pattern(), view.entries, order_,
                                                  sweeps_, is_adjoint);
  }

  Device& device_;
  Csr<T> lu_;
  const Buffer<Index>& order_;
  std::optional<int> sweeps_;
  std::unique_ptr<TriangularFactors<T>> forward_;
  std::unique_ptr<TriangularFactors<T>> adjoint_;
};

}  // namespace strake::detail
