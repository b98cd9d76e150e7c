#include "dist/direct/dense_memory.hpp"

#include "dist/direct/block_cyclic.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

void require_dense_memory(Runtime& runtime, Count order, std::size_t value_bytes,
                          Count further_rows) {
  HostCommunicator& comm = runtime.comm();
  const bool is_single_rank = comm.size() == 1;
  if (!is_single_rank && !kScalapackBuilt) {
    fail(
        ErrorCode::unavailable,
        "dense matrices on several ranks need ScaLAPACK, which is not in this build; use one rank");
  }
  // This is in floating point, since the number of bytes can exceed 2⁶³.
  const auto bytes_of = [&](Count rows, Count columns) {
    return static_cast<double>(rows) * static_cast<double>(columns) *
           static_cast<double>(value_bytes);
  };
  const auto require = [&](const Device& device, double bytes) {
    const auto available = static_cast<double>(device.available_bytes());
    if (bytes <= available) return;
    const double whole = bytes_of(order, order);
    fail(ErrorCode::out_of_memory,
         "a dense matrix of order {} takes {:.0f} bytes ({:.3g} GiB) of memory; this would need "
         "{:.3g} GiB on {}, which has {:.3g} GiB left",
         order, whole, whole / 0x1p30, bytes / 0x1p30, device.description(), available / 0x1p30);
  };
  const GridShape shape(comm.size(), comm.rank());
  const double blocks = bytes_of(shape.rows.owned_below(order), shape.columns.owned_below(order));
  const double further = bytes_of(further_rows, order);
  if (is_single_rank || &runtime.host() == &runtime.device()) {
    require(runtime.device(), blocks + further);
  } else {
    require(runtime.host(), blocks);
    require(runtime.device(), further);
  }
  comm.check_errors();
}

}  // namespace strake::detail
