#pragma once

namespace strake::detail {

/// An NVTX range, which labels the host's work in NVIDIA's profilers during the object's lifetime.
/// It does nothing in a build without CUDA.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace strake::detail
