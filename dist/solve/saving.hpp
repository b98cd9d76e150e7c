#pragma once

#include "core/krylov/driver.hpp"
#include "dist/io/checkpoint.hpp"
#include "dist/partition/repartition.hpp"

namespace strake::detail {

/// When one solve writes its checkpoint.
template <class T>
class Saving final : public IterateSaver<T> {
 public:
  /// Collective. With no `interval`, writing takes a small share of the time. The driver's iterates
  /// are in the order of `repartition`, unless that is null.
  Saving(const std::string& path, const DistMatrix<T>& matrix, const DistVectors<T>& b,
         const Repartition<T>* repartition, std::optional<double> interval);

  /// Collective. True if there was a checkpoint to take up.
  bool resume(DistVectors<T>& x);
  [[nodiscard]] bool is_due() const override;
  void take(MultiVectorView<const T> x, bool is_last) override;
  /// Collective. With the solve's result. Returns why the last save failed, if it did.
  std::string finish(const DistVectors<T>& x, Status status);

 private:
  /// A full disk must not end a solve, or lose its result.
  void try_to_save(MultiVectorView<const T> x);

  const DistMatrix<T>& matrix_;
  const Repartition<T>* repartition_;
  Checkpoint<T> file_;
  std::optional<double> interval_;
  Stopwatch since_saving_;
  double seconds_to_save_ = 0;
  std::string failure_;
  bool has_last_ = false;
};

}  // namespace strake::detail
