// Decides whether the solver works on a copy of the matrix with a smaller halo, and makes that
// copy.
#pragma once

#include "dist/partition/repayment.hpp"
#include "dist/solve/ordered_system.hpp"

namespace strake::detail {

/// A graph partition that has yet to be tried. It can take long, so it waits for a set-up that can
/// be stopped, and keeps the side data that it will have to renumber. All calls are collective.
template <class T>
class DeferredPartition {
 public:
  /// It is quick. The problem is that of the given rows. Null if they will stay where they are.
  static std::unique_ptr<DeferredPartition> if_wanted(Problem<T>& problem, const SideData<T>& side,
                                                      const Options& options);

  /// With no `repayment`, the partition is made whatever it costs.
  DeferredPartition(const DistMatrix<T>& given, const SideData<T>& side,
                    std::optional<Repayment> repayment);

  /// It must come before any other set-up. If the partition is chosen, it replaces `ordered` and
  /// sets the option partition. After a stop or a failure, both are as they were. `columns` are
  /// those of b, if a solve is waiting.
  std::optional<Stop> try_on(std::unique_ptr<OrderedSystem<T>>& ordered, Options& options,
                             const SetUpLimits& limits, Count columns) const;

 private:
  [[nodiscard]] std::unique_ptr<OrderedSystem<T>> renumbered(
      std::unique_ptr<Repartition<T>> repartition, const Options& options) const;

  const DistMatrix<T>& given_;
  std::optional<Repayment> repayment_;
  std::optional<DistVectors<T>> near_nullspace_;
  std::optional<DistVectors<T>> nullspace_;
  std::optional<std::vector<std::int32_t>> fields_;
};

}  // namespace strake::detail
