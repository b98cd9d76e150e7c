#include "kernels/trace_range.hpp"

#ifdef STRAKE_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace strake::detail {

TraceRange::TraceRange([[maybe_unused]] const char* name) {
#ifdef STRAKE_WITH_CUDA
  nvtxRangePushA(name);
#endif
}

TraceRange::~TraceRange() {
#ifdef STRAKE_WITH_CUDA
  nvtxRangePop();
#endif
}

}  // namespace strake::detail
