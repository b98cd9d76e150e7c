#pragma once

#include "tests/support/convert.hpp"

namespace strake::test {

/// An array such as a caller would pass, in host or device memory.
template <class V>
class Placed {
 public:
  Placed(const std::vector<V>& values, Memory memory)
      : bytes_(memory == Memory::host ? runtime().host() : device(),
               std::ssize(values) * Count{sizeof(V)}) {
    device().transfer(bytes_.data(), values.data(), bytes_.bytes());
  }

  V* data() { return reinterpret_cast<V*>(bytes_.data()); }
  [[nodiscard]] std::vector<V> to_host() const {
    std::vector<V> values(bytes_.size() / sizeof(V));
    device().transfer(values.data(), bytes_.data(), bytes_.bytes());
    return values;
  }

 private:
  Buffer<std::byte> bytes_;
};

}  // namespace strake::test
