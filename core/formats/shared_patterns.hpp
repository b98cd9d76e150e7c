#pragma once

#include <memory>

#include "core/formats/csr.hpp"

namespace strake::detail {

class PackedPattern;

/// The patterns that have been derived from one CSR pattern and are still in use. A system's
/// product and the finest level of its multigrid share them, which saves time and memory.
struct SharedPatterns {
  std::weak_ptr<const PackedPattern> packed;
  std::weak_ptr<const Csr<Index>> blocks;
  Index block_size = 0;
  Index block_phase = 0;
};

}  // namespace strake::detail
