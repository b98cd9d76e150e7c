// Systems with known solutions, whose boundary values are imposed as simulation codes do it.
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
  /// The penalty over the first diagonal entry, or the new diagonal. Zero asks for random ones.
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

/// The system whose solution is x, with the `fixed` unknowns set to their values in it. Every entry
/// is rounded to double precision.
KnownSystem impose(const Reference& a, const Column& x, const std::vector<bool>& fixed,
                   const Imposition& way, Random& random);

/// With each equation times its element of `rows`, and each unknown divided by that of `units`.
KnownSystem in_other_units(const KnownSystem& system, const Column& rows, const Column& units);

/// Powers of ten from 10^−decades to 10^decades.
Column powers_of_ten(Random& random, std::int64_t size, int decades);

}  // namespace strake::test
