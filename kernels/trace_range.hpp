#pragma once

namespace strake::detail {

/// Names the host's work during its life, for NVIDIA's profilers. It does nothing without CUDA.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace strake::detail
