// Times cuSPARSE's conversions and its block product. These are defined only if cuda::kBuilt.
#pragma once

#include "core/formats/stored.hpp"
#include "tests/bench/bench.hpp"

namespace strake::bench {

template <class T>
struct PeerConversion {
  Timing timing;
  Stored<T> result;
};

/// Times a conversion to CSC or GEBSR, as `shape` says. Allocation is not timed.
template <class T>
PeerConversion<T> cusparse_convert(const Session& session, const CsrView<T>& csr,
                                   const Shape& shape, int repeats);

/// Times a product with square blocks.
template <class T>
double cusparse_block_product(const Session& session, const Arrays<T>& blocks, int repeats);

}  // namespace strake::bench
