#pragma once

#include <strake/fault.hpp>

#include <cstdint>
#include <string>

namespace strake {

enum class MatrixType { general, symmetric, hermitian, triangular };
enum class Triangle { lower, upper };

/// What a matrix is declared to be. Later releases may add members.
struct CheckOptions {
  MatrixType type = MatrixType::general;
  Triangle triangle = Triangle::lower;  ///< The one that is stored, unless the type is general.
  bool sorted = false;
};

/// Places count from 0, and are −1 where they do not apply. Later releases may add members.
struct CheckResult {
  Fault fault = Fault::ok;
  std::int64_t row = -1;
  std::int64_t column = -1;
  std::int64_t position = -1;  ///< Among the values, or among a file's entries.
  std::string message;         ///< Empty if there is no fault. It counts from 1.
};

}  // namespace strake
