// The OpenMP drivers for work with dependencies. They run one level at a time in parallel, or
// sequentially if the work has no levels.
#pragma once

#include "kernels/cpu/drivers.hpp"
#include "kernels/triangular/views.hpp"

namespace strake::detail::cpu {

/// Calls work(begin, end) so that what a range depends on is done before it starts.
template <class Work>
void over_levels(int threads, const Levels& levels, const Work& work) {
  if (levels.count == 0 || threads == 1) return work(0, levels.size);
  for (Index level = 0; level < levels.count; ++level) {
    const Index first = levels.starts != nullptr ? levels.starts[level] : 0;
    const Index end = levels.starts != nullptr ? levels.starts[level + 1] : levels.size;
    over_pieces<0>(threads, end - first, kGrain / 4, [&](Count from, Count to, Sums<0>&) {
      work(static_cast<Index>(first + from), static_cast<Index>(first + to));
    });
  }
}

template <class K>
void for_each_in_order(Device& device, const Levels& levels, const K& kernel) {
  launch(device, kernel, 0, [levels](const K& prepared, int threads) {
    over_levels(threads, levels, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        auto state = prepared.begin(i);
        static_cast<void>(prepared.advance(state));
      }
    });
  });
}

template <class K>
void for_each_warp_in_order(Device& device, const Levels& levels, const K& kernel) {
  launch(device, kernel, 0, [levels](const K& prepared, int threads) {
    over_levels(threads, levels, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) prepared(i, Warp{});
    });
  });
}

template <class K>
void substitute_range(const K kernel, Index begin, Index end) {
  const auto& strict = kernel.strict;
  for (Index position = begin; position < end; ++position) {
    const Index first = strict.offsets[position];
    const Index last = kernel.known != nullptr ? strict.offsets[position + 1] : first;
    for (int column = 0; column < kernel.columns; ++column) {
      decltype(kernel.alpha) sum{};
      for (Index e = first; e < last; ++e)
        sum += strict.values[e] * kernel.known[kernel.place(strict.columns[e], column)];
      kernel(position, column, kernel.load(position, column), sum);
    }
  }
}

template <class K>
void substitute(Device& device, const Levels& levels, const K& kernel) {
  launch(device, kernel, 0, [levels](const K& prepared, int threads) {
    over_levels(threads, levels,
                [&](Index begin, Index end) { substitute_range(prepared, begin, end); });
  });
}

}  // namespace strake::detail::cpu
