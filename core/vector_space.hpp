#pragma once

#include "core/communicator.hpp"
#include "kernels/drivers.hpp"
#include "kernels/vector/reductions.hpp"

namespace strake::detail {

/// Runs kernels over this rank's part of distributed vectors, and sums over all ranks.
class VectorSpace {
 public:
  /// Collective.
  VectorSpace(Device& device, Communicator& communicator, Count local_size)
      : device_(device),
        communicator_(communicator),
        size_(local_size),
        totals_(device, kMostTotals) {
    communicator_.check_errors();
  }

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] Communicator& communicator() const { return communicator_; }
  [[nodiscard]] Count size() const { return size_; }

  template <class T>
  [[nodiscard]] Buffer<T> vector() const {
    return {device_, size_};
  }

  template <class K>
  void each(const K& kernel) {
    for_each(device_, size_, kernel);
  }

  /// Reduces over all ranks, and leaves the totals on the device.
  template <class K>
  void sum_into(double* totals, const K& kernel) {
    reduce(device_, size_, kernel, totals);
    communicator_.sum(totals, K::kSums);
  }

  /// Reduces over all ranks, waits, and returns the totals.
  template <class K>
  Sums<K::kSums> totals(const K& kernel) {
    static_assert(K::kSums <= kMostTotals);
    sum_into(totals_.data(), kernel);
    Sums<K::kSums> sums{};
    device_.download(sums.data(), totals_.data(), sizeof(sums));
    return sums;
  }

  template <class T>
  double norm(const T* x) {
    return ScaledSquares::norm(totals(NormSquares<T>{x}));
  }

  /// xᴴy
  template <class T>
  Wide<T> dot(const T* x, const T* y) {
    return read_sum<T>(totals(Dot<T>{x, y}).data());
  }

 private:
  static constexpr int kMostTotals = 8;  ///< The most sums of any kernel that totals() takes.

  Device& device_;
  Communicator& communicator_;
  Count size_;
  Buffer<double> totals_;
};

}  // namespace strake::detail
