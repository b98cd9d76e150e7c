// The driver for maximum reductions, on either back end.
#pragma once

#include "kernels/drivers.hpp"
#include "kernels/maxima.hpp"

namespace strake::detail {
namespace cpu {

template <class K>
void find_maxima(Device& device, Count n, const K& kernel, double* out) {
  launch(device, kernel, 0, [n, out](const K& prepared, int threads) {
    over_pieces<0>(threads, n, kGrain, [&](Count begin, Count end, Sums<0>& /*none*/) {
      Maxima<K::kMaxima> most{};
      for (Count i = begin; i < end; ++i) prepared(i, most);
#pragma omp critical(strake_maxima)
      for (int m = 0; m < K::kMaxima; ++m) update_max(out[m], most[m]);
    });
  });
}

}  // namespace cpu

/// kernel(i, maxima) for each i in [0, n). The K::kMaxima results start at 0 and go to `out`.
template <class K>
void find_maxima(Device& device, Count n, const K& kernel, double* out) {
  device.fill_bytes(out, 0, K::kMaxima * sizeof(double));
  if (n == 0) return;
  STRAKE_ON_BACKEND(find_maxima, device, n, kernel, out);
}

}  // namespace strake::detail
