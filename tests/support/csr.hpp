#pragma once

#include "core/formats/csr.hpp"
#include "tests/support/convert.hpp"

namespace strake::test {

/// The whole matrix, on this rank's device.
template <class T>
Csr<T> to_csr(const Reference& a) {
  const Rows<T, Index> rows(a, 0, a.size());
  return {Buffer<Index>::from_host(device(), rows.offsets),
          Buffer<Index>::from_host(device(), rows.columns),
          Buffer<T>::from_host(device(), rows.values),
          {}};
}

}  // namespace strake::test
