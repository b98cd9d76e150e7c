// The Galerkin product R·(A·P), which is the matrix of the next level. The restriction R has the
// pattern of Pᴴ, and equals Pᴴ if A is Hermitian.
#pragma once

#include <memory>

#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/product.hpp"

namespace strake::detail {

/// The values of P and R.
template <class W>
struct Transfers {
  Buffer<W> prolongator;
  Buffer<W> restriction;
};

/// The fine pattern must outlive it, and all calls are collective.
class GalerkinProduct {
 public:
  /// The symbolic phase. Returns null if the products would be far larger than `budget` values.
  static std::unique_ptr<GalerkinProduct> plan(const NodePattern& fine, NodePattern prolongator,
                                               Count budget);

  [[nodiscard]] const NodePattern& prolongator() const { return prolongator_; }
  [[nodiscard]] const NodePattern& restriction() const { return adjoint_.pattern(); }
  [[nodiscard]] const NodePattern& coarse() const { return coarse_.pattern(); }

  /// From values on the prolongator's pattern to those of their adjoint, on the restriction's.
  template <class W>
  [[nodiscard]] Buffer<W> adjoint_values(const W* prolongator) const {
    return adjoint_.values(prolongator);
  }

  /// The numeric phase.
  template <class W>
  [[nodiscard]] Buffer<W> coarse_values(const W* fine, const Transfers<W>& transfers) const {
    const Buffer<W> image = image_.values(fine, transfers.prolongator.data());
    return coarse_.values(transfers.restriction.data(), image.data());
  }

  GalerkinProduct(NodePattern prolongator, SparseAdjoint adjoint, SparseProduct image,
                  SparseProduct coarse)
      : prolongator_(std::move(prolongator)),
        adjoint_(std::move(adjoint)),
        image_(std::move(image)),
        coarse_(std::move(coarse)) {}

 private:
  NodePattern prolongator_;
  SparseAdjoint adjoint_;
  SparseProduct image_;  ///< A·P
  SparseProduct coarse_;
};

}  // namespace strake::detail
