#pragma once

#include <optional>

#include "core/formats/storage.hpp"
#include "core/operator.hpp"
#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/halo_product.hpp"
#include "kernels/compensated.hpp"

namespace strake::detail {

/// Products with a distributed matrix, which must outlive it. Each starts the halo exchange,
/// multiplies by the local block meanwhile, and then adds the halo block's part.
template <class T>
class DistProduct final : public SystemOperator<T> {
 public:
  /// Collective.
  DistProduct(const DistMatrix<T>& matrix, StorageChoice choice);

  [[nodiscard]] std::string storage_name() const { return local_.name(); }
  /// Collective. Stores the local block in another format, which voids any recorded product.
  void store_as(StorageChoice choice);
  /// Collective. Takes up new values of the matrix, on the same pattern.
  void refresh();

  void reserve(int columns) override;
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override;
  void apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y, MultiVectorView<const T> w,
                     double* dots) override;
  void residual(const Wide<T>* b, const T* x, Wide<T>* r) override;
  void apply_magnitudes(const T* x, Wide<T>* y) override;

 private:
  [[nodiscard]] Storage<T> stored(StorageChoice choice) const;
  /// Returns the ghost elements of kernel.x.
  template <class K>
  const T* each_row(const K& kernel);
  template <class Make>
  void each_row(MultiVectorView<const T> x, Make make);

  const DistMatrix<T>& matrix_;
  Device& device_;
  Storage<T> local_;
  std::optional<BalancedCsr<T>> local_schedule_;  ///< For the remainders, if there are any.
  HaloProduct<T> halo_;
  Buffer<Compensated<Wide<T>>> residual_sums_;
};

}  // namespace strake::detail
