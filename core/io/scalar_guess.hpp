// A PETSc file does not name its scalar type, and a real double has the eight bytes of a complex
// single. The values tell them apart: read the wrong way, they are numbers that nobody has.
#pragma once

#include <cstdint>
#include <span>

namespace strake::detail {

enum class ScalarGuess {
  real,
  likely_real,  ///< Nothing points to complex single precision, which few builds of PETSc have.
  ambiguous,
  complex
};

/// Each value is the bits of a double, or those of a real part above those of an imaginary part.
ScalarGuess guess_scalar(std::span<const std::uint64_t> values);

}  // namespace strake::detail
