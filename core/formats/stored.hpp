#pragma once

#include "core/formats/csr.hpp"
#include "core/formats/format.hpp"

namespace strake::detail {

/// Throws if the matrix would not fit in the device's memory or would overflow an Index. The
/// message gives its size.
void require_capacity(const Device& device, const Shape& shape, std::size_t value_bytes);

/// A matrix in any format, with its arrays on one device.
template <class T>
struct Stored {
  /// Checks the size with require_capacity and allocates the arrays. Non-empty arrays in `ready`
  /// are adopted instead.
  Stored(Device& device, Shape given, std::array<Buffer<Index>, kPartCount> ready = {});
  /// Adopts `lines` as CSR, or as CSC if they are the rows of the transpose.
  Stored(Shape given, Csr<T> lines);

  /// Copies `source` to `target`. `mover` must be a device that can reach the memory of both.
  static Stored copy_of(Device& target, Device& mover, const Arrays<T>& source);

  [[nodiscard]] Arrays<T> arrays() const;

  Shape shape;
  std::array<Buffer<Index>, kPartCount> parts;
  Buffer<T> values;
};

/// Converts on the device. The workspace is never larger than the input or the output.
template <class T>
Stored<T> from_csr(Device& device, const CsrView<T>& csr, Index columns, const Format& format,
                   int base = 0);

/// The offsets and indices must be valid, but may be unsorted. Duplicates are summed.
template <class T>
Csr<T> to_csr(Device& device, const Arrays<T>& arrays);

}  // namespace strake::detail
