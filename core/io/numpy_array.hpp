// NumPy's format for one array, as numpy.lib.format describes it: a magic string, a version, the
// length of a header, that header as the text of a Python dict, and then the values.
#pragma once

#include <string>
#include <vector>

#include "core/io/typed_array.hpp"

namespace strake::detail {

struct NumpyArray {
  std::vector<Count> shape;
  bool is_by_column = false;
  TypedArray values;  ///< Its kind is 'S' or 'U' for text.
};

bool starts_as_numpy(std::string_view bytes);

/// Refuses pickled objects, which would run code, and types that hold no numbers or text.
NumpyArray parse_numpy(const std::string& name, const Bytes& bytes);

/// All that precedes the values. `type` is as in "<f8".
std::string numpy_header(std::string_view type, const std::vector<Count>& shape);

/// The bytes of values for such a file.
template <class V>
std::string bytes_of(const std::vector<V>& values) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(V)};
}

}  // namespace strake::detail
