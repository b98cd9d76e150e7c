#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/io/memory_file.hpp"

namespace strake::detail {

/// Numbers in a file's bytes, of a type that is known only once the file is open.
struct TypedArray {
  Bytes bytes;
  char kind = 'f';  ///< As NumPy has it: 'i', 'u', 'f' or 'c'.
  int width = 8;    ///< The bytes of a number, or of each part of a complex one.
  bool is_swapped = false;

  [[nodiscard]] bool is_complex() const { return kind == 'c'; }
  [[nodiscard]] bool is_whole() const { return kind == 'i' || kind == 'u'; }
  [[nodiscard]] Count size() const {
    return std::ssize(bytes.view) / width / (is_complex() ? 2 : 1);
  }

 private:
  template <class Stored>
  [[nodiscard]] auto reader() const {
    return [first = bytes.view.begin(), swaps = is_swapped](Count i) {
      std::array<char, sizeof(Stored)> own{};
      std::memcpy(own.data(), first + i * Count{sizeof(Stored)}, sizeof(Stored));
      if (swaps) std::ranges::reverse(own);
      return std::bit_cast<Stored>(own);
    };
  }

  template <class One, class Two, class Four, class Eight, class Use>
  auto visit_whole(Use use) const {
    if (width <= 2) return width == 1 ? use(reader<One>()) : use(reader<Two>());
    return width == 4 ? use(reader<Four>()) : use(reader<Eight>());
  }

 public:
  /// Returns use(at), where at(i) gives a number or a part in its stored type. A loop inside `use`
  /// is thus compiled for each type.
  template <class Use>
  auto visit(Use use) const {
    if (kind == 'i') return visit_whole<std::int8_t, std::int16_t, std::int32_t, Count>(use);
    if (kind == 'u')
      return visit_whole<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(use);
    return width == 4 ? use(reader<float>()) : use(reader<double>());
  }

  /// The array must hold whole numbers.
  [[nodiscard]] Count whole(Count i) const {
    return visit([i](auto at) { return static_cast<Count>(at(i)); });
  }
  [[nodiscard]] Complex<double> value(Count i) const {
    const auto part = [&](Count k) {
      return visit([k](auto at) { return static_cast<double>(at(k)); });
    };
    return is_complex() ? from_parts<Complex<double>>(part(2 * i), part(2 * i + 1))
                        : from_parts<Complex<double>>(part(i), 0);
  }
};

}  // namespace strake::detail
