#pragma once

#include <bit>

#include "dist/runtime/runtime.hpp"
#include "kernels/maxima_driver.hpp"

namespace strake::detail {

/// Runs kernels that find maxima, and combines all ranks' results. It allocates only when made.
class GlobalMaxima {
 public:
  explicit GlobalMaxima(Runtime& runtime) : runtime_(runtime), room_(runtime.device(), kMost) {}

  /// Collective. `n` is this rank's share.
  template <class K>
  Maxima<K::kMaxima> operator()(Count n, const K& kernel) {
    static_assert(K::kMaxima <= kMost);
    find_maxima(runtime_.device(), n, kernel, room_.data());
    // Doubles that are not negative are ordered as their bits are.
    std::array<Count, K::kMaxima> bits{};
    runtime_.device().transfer(bits.data(), room_.data(), sizeof(bits));
    runtime_.comm().max_each(bits);
    return std::bit_cast<Maxima<K::kMaxima>>(bits);
  }

 private:
  static constexpr int kMost = 8;

  Runtime& runtime_;
  Buffer<double> room_;
};

}  // namespace strake::detail
