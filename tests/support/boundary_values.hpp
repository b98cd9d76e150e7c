// Systems with known solutions, whose Dirichlet conditions are imposed in the ways that simulation
// codes use.
#pragma once

#include <array>
#include <string_view>

#include "tests/support/reference.hpp"

namespace strake::test {

struct KnownSystem {
  Reference a;
  Column b;
  Column x;
};

struct Imposition {
  enum Kind { kElimination, kPenalty, kRowsZeroed, kRowsAndColumnsZeroed };
  std::string_view name;
  Kind kind;
  /// The penalty relative to the first diagonal entry, or the new diagonal entry. Zero means random
  /// diagonal entries.
  double value;
};

constexpr std::array<Imposition, 9> kImpositions{{
    {"elimination", Imposition::kElimination, 0},
    {"a penalty of 1e8", Imposition::kPenalty, 1e8},
    {"a penalty of 1e16", Imposition::kPenalty, 1e16},
    {"a penalty of 1e30", Imposition::kPenalty, 1e30},
    {"identity rows", Imposition::kRowsZeroed, 1},
    {"rows with any diagonal", Imposition::kRowsZeroed, 0},
    {"identity rows and columns", Imposition::kRowsAndColumnsZeroed, 1},
    {"rows and columns with -1", Imposition::kRowsAndColumnsZeroed, -1},
    {"rows and columns with any diagonal", Imposition::kRowsAndColumnsZeroed, 0},
}};

/// Builds the system whose solution is x, with the `fixed` unknowns constrained to their values in
/// x. Every entry is rounded to double precision.
KnownSystem impose(const Reference& a, const Column& x, const std::vector<bool>& fixed,
                   const Imposition& way, Random& random);

/// Multiplies equation i by rows[i], and divides unknown j by units[j].
KnownSystem in_other_units(const KnownSystem& system, const Column& rows, const Column& units);

/// Random powers of ten from 10^−decades to 10^decades.
Column powers_of_ten(Random& random, std::int64_t size, int decades);

}  // namespace strake::test
