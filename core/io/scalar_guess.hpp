// Guesses the scalar type of a PETSc file. The file does not record it, and a real double and a
// complex float both take eight bytes. The values tell them apart, since they are implausible when
// read the wrong way.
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

/// Each value holds the bits of a double, or a real part in its high half and an imaginary part in
/// its low half.
ScalarGuess guess_scalar(std::span<const std::uint64_t> values);

}  // namespace strake::detail
