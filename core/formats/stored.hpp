#pragma once

#include "core/formats/csr.hpp"
#include "core/formats/format.hpp"

namespace strake::detail {

/// Refuses a matrix that the device has no room for, or that cannot be indexed, with its size.
void require_room(const Device& device, const Shape& shape, std::size_t value_bytes);

/// A matrix in any format, with its arrays on one device.
template <class T>
struct Stored {
  /// Allocates the arrays, after require_room. Parts that are `ready` are taken over instead.
  Stored(Device& device, Shape given, std::array<Buffer<Index>, kPartCount> ready = {});
  /// As CSR, or as CSC if `lines` are the transpose's rows.
  Stored(Shape given, Csr<T> lines);

  /// A copy on `target`. `mover` is the device that reaches the memory of both.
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

/// The arrays' offsets and indices must be sound. They may be unsorted; duplicates are summed.
template <class T>
Csr<T> to_csr(Device& device, const Arrays<T>& arrays);

}  // namespace strake::detail
