#pragma once

#include <bit>

#include "dist/runtime/runtime.hpp"
#include "kernels/maxima_driver.hpp"

namespace strake::detail {

/// Runs kernels that find maxima, and combines all ranks' results. Only its constructor allocates.
class GlobalMaxima {
 public:
  explicit GlobalMaxima(Runtime& runtime) : runtime_(runtime), maxima_(runtime.device(), kMost) {}

  /// Collective. `n` is the number of elements on this rank.
  template <class K>
  Maxima<K::kMaxima> operator()(Count n, const K& kernel) {
    static_assert(K::kMaxima <= kMost);
    find_maxima(runtime_.device(), n, kernel, maxima_.data());
    // Nonnegative doubles have the same order as their bits, read as integers.
    std::array<Count, K::kMaxima> bits{};
    runtime_.device().download(bits.data(), maxima_.data(), sizeof(bits));
    runtime_.comm().max_each(bits);
    return std::bit_cast<Maxima<K::kMaxima>>(bits);
  }

 private:
  static constexpr int kMost = 16;

  Runtime& runtime_;
  Buffer<double> maxima_;
};

}  // namespace strake::detail
