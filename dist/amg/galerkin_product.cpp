#include "dist/amg/galerkin_product.hpp"

namespace strake::detail {

std::unique_ptr<GalerkinProduct> GalerkinProduct::plan(const NodePattern& fine,
                                                       NodePattern prolongator, Count budget) {
  // A·P exists only during the set-up, so it may be larger than the coarse matrix, which stays.
  // Higher limits would keep a smoothed P on more graphs, at the price of memory and time.
  const Count most_image_values = 4 * budget;
  const Count most_coarse_values = 3 * budget / 2;
  SparseAdjoint adjoint(prolongator);
  // R has no column for a row that P leaves empty, so that row of A·P is not computed.
  std::optional<SparseProduct> image =
      SparseProduct::plan(fine, prolongator, most_image_values, prolongator.layout.offsets);
  if (!image) return nullptr;
  std::optional<SparseProduct> coarse =
      SparseProduct::plan(adjoint.pattern(), image->pattern(), most_coarse_values);
  if (!coarse) return nullptr;
  return std::make_unique<GalerkinProduct>(std::move(prolongator), std::move(adjoint),
                                           std::move(*image), std::move(*coarse));
}

}  // namespace strake::detail
