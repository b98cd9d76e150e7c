// Work on the host's threads that may throw, such as parsing a file.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>

#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cpu/huge_pages.hpp"

namespace strake::detail {

/// The threads of a CPU device, which are its rank's share of the cores. A GPU has one.
inline int threads_of(Device& device) {
  return device.backend() == Backend::cpu ? CpuDevice::from(device).threads() : 1;
}

/// Calls work(item, thread) for each item in [0, items), where thread is in [0, threads). If items
/// throw, the exception of the lowest is rethrown, just as a loop on one thread would throw it.
template <class Work>
void in_parallel(int threads, Count items, const Work& work) {
  if (threads == 1 || items <= 1) {
    for (Count item = 0; item < items; ++item) work(item, 0);
    return;
  }
  std::atomic<Count> first_failed = items;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Count item = 0; item < items; ++item) {
    if (item > first_failed) continue;
    try {
      work(item, omp_get_thread_num());
    } catch (...) {
#pragma omp critical(strake_first_failure)
      if (item < first_failed) {
        first_failed = item;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// An uninitialised array. Unlike a vector's, its pages are first touched by the threads that fill
/// it, so they share the page faults.
template <class V>
class UntouchedArray {
 public:
  UntouchedArray() = default;
  explicit UntouchedArray(Count size)
      : memory_(static_cast<V*>(::operator new(static_cast<std::size_t>(size) * sizeof(V)))) {
    prefer_huge_pages(data(), static_cast<std::size_t>(size) * sizeof(V));
  }

  [[nodiscard]] V* data() const { return memory_.get(); }
  V& operator[](Count i) const { return data()[i]; }

 private:
  struct Release {
    void operator()(V* memory) const { ::operator delete(memory); }
  };
  std::unique_ptr<V, Release> memory_;
};

}  // namespace strake::detail
