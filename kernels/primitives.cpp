#include "kernels/primitives.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cuda/drivers.hpp"

namespace strake::detail {

Index counts_to_offsets(Device& device, Buffer<Index>& counts) {
  const Count last = counts.size() - 1;
  device.fill_bytes(counts.data() + last, 0, sizeof(Index));
  if (device.backend() == Backend::cpu) {
    std::exclusive_scan(counts.data(), counts.data() + counts.size(), counts.data(), Index{0});
  } else if constexpr (cuda::kBuilt) {
    cuda::exclusive_scan(device, counts);
  }
  return counts.to_host(last, 1).front();
}

Buffer<Count> sorted_distinct(Device& device, const Buffer<Count>& keys) {
  if (keys.size() == 0) return {};
  if constexpr (cuda::kBuilt) {
    if (device.backend() == Backend::cuda) return cuda::sorted_distinct(device, keys);
  }
  const std::span<const Count> all(keys.data(), keys.size());
  const Count least = *std::min_element(all.begin(), all.end());
  const Count most = *std::max_element(all.begin(), all.end());
  std::vector<Count> sorted;
  if ((most - least) / 16 < keys.size()) {  // Dense enough to tick off.
    std::vector<bool> is_present(most - least + 1);
    for (const Count key : all) is_present[key - least] = true;
    for (Count key = least; key <= most; ++key) {
      if (is_present[key - least]) sorted.push_back(key);
    }
  } else {
    sorted.assign(all.begin(), all.end());
    std::sort(sorted.begin(), sorted.end());
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  }
  return Buffer<Count>::from_host(device, sorted);
}

Buffer<Index> sort_keys(Device& device, Buffer<Index>& keys, Index end) {
  if (keys.size() == 0) return {};
  if constexpr (cuda::kBuilt) {
    if (device.backend() == Backend::cuda) return cuda::sort_keys(device, keys, end);
  }
  const std::span<Index> all(keys.data(), keys.size());
  std::vector<Index> places(end);
  for (const Index key : all) ++places[key];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), Index{0});
  Buffer<Index> origins(device, keys.size());
  for (Index i = 0; i < keys.size(); ++i) origins.data()[places[all[i]]++] = i;
  for (Index key = 0, i = 0; key < end; ++key) {
    while (i < places[key]) all[i++] = key;
  }
  return origins;
}

}  // namespace strake::detail
