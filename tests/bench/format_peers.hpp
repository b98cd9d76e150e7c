// cuSPARSE's conversions and its product in blocks. Defined only where cuda::kBuilt.
#pragma once

#include "core/formats/stored.hpp"
#include "tests/bench/bench.hpp"

namespace strake::bench {

template <class T>
struct PeerConversion {
  Timing timing;
  Stored<T> result;
};

/// To CSC, or to GEBSR, as `shape` says. Its output and workspace are allocated before the timing.
template <class T>
PeerConversion<T> cusparse_convert(const Session& session, const CsrView<T>& csr,
                                   const Shape& shape, int repeats);

/// The seconds of a product with square blocks.
template <class T>
double cusparse_block_product(const Session& session, const Arrays<T>& blocks, int repeats);

}  // namespace strake::bench
