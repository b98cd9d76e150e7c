#include "core/formats/stored.hpp"

#include <utility>

#include "kernels/fail.hpp"

namespace strake::detail {

void require_capacity(const Device& device, const Shape& shape, std::size_t value_bytes) {
  // The sizes are doubles, since the bytes of a dense matrix can exceed 2⁶³.
  const double values = static_cast<double>(shape.slots) * shape.format.block.size();
  double bytes = values * static_cast<double>(value_bytes);
  for (int part = 0; part < kPartCount; ++part)
    bytes += sizeof(Index) * static_cast<double>(shape.size_of(ArrayPart{part}));
  const std::size_t available = device.available_bytes();
  const bool has_room = bytes <= static_cast<double>(available);
  if (has_room && values <= kMostIndices) return;
  fail(has_room ? ErrorCode::invalid_input : ErrorCode::out_of_memory,
       "a {} x {} matrix as {} would need {:.0f} values in {:.0f} bytes ({:.3g} GiB), but {}",
       shape.rows, shape.columns, shape.format.name, values, bytes, bytes / 0x1p30,
       has_room ? fmt::format("one rank indexes at most {}", kMostIndices)
                : fmt::format("{} has {} bytes left", device.description(), available));
}

template <class T>
Stored<T>::Stored(Device& device, Shape given, std::array<Buffer<Index>, kPartCount> ready)
    : shape(std::move(given)), parts(std::move(ready)) {
  require_capacity(device, shape, sizeof(T));
  for (int part = 0; part < kPartCount; ++part) {
    if (parts[part].size() == 0) parts[part] = {device, shape.size_of(ArrayPart{part})};
  }
  values = {device, shape.value_count()};
}

template <class T>
Stored<T>::Stored(Shape given, Csr<T> lines)
    : shape(std::move(given)), values(std::move(lines.values)) {
  shape.slots = values.size();
  parts[kOffsets] = std::move(lines.offsets);
  parts[shape.index_part()] = std::move(lines.columns);
}

template <class T>
Stored<T> Stored<T>::copy_of(Device& target, Device& mover, const Arrays<T>& source) {
  Stored copy(target, source);
  for (int part = 0; part < kPartCount; ++part) {
    mover.transfer(copy.parts[part].data(), source.parts[part], copy.parts[part].bytes());
  }
  mover.transfer(copy.values.data(), source.values, copy.values.bytes());
  return copy;
}

template <class T>
Arrays<T> Stored<T>::arrays() const {
  Arrays<T> view{shape, {}, values.data()};
  for (int part = 0; part < kPartCount; ++part) view.parts[part] = parts[part].data();
  return view;
}

#define STRAKE_INSTANTIATE(T) template struct Stored<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
