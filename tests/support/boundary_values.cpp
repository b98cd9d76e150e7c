#include "tests/support/boundary_values.hpp"

#include <numeric>

#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

using Count = std::int64_t;

Exact in_double(Exact value) { return std::complex<double>(value); }

KnownSystem with_solution(Reference a, Column x) {
  for (auto& row : a.rows) {
    for (auto& [column, value] : row) value = in_double(value);
  }
  Column b = a.times(x);
  for (Exact& value : b) value = in_double(value);
  return {std::move(a), std::move(b), std::move(x)};
}

KnownSystem eliminate(const Reference& a, const Column& x, const std::vector<bool>& fixed) {
  std::vector<Count> places(a.size());
  Column free;
  for (Count i = 0; i < a.size(); ++i) {
    places[i] = std::ssize(free);
    if (!fixed[i]) free.push_back(x[i]);
  }
  Reference rest(std::ssize(free), std::ssize(free));
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) {
      if (!fixed[i] && !fixed[j]) rest.at(places[i], places[j]) = value;
    }
  }
  return with_solution(std::move(rest), std::move(free));
}

}  // namespace

KnownSystem impose(const Reference& a, const Column& x, const std::vector<bool>& fixed,
                   const Imposition& way, Random& random) {
  if (way.kind == Imposition::kElimination) return eliminate(a, x, fixed);
  Reference changed = a;
  for (Count i = 0; i < a.size(); ++i) {
    if (way.kind == Imposition::kRowsAndColumnsZeroed)
      std::erase_if(changed.rows[i], [&](const auto& entry) { return fixed[entry.first]; });
    if (!fixed[i]) continue;
    if (way.kind == Imposition::kPenalty) {
      changed.at(i, i) += static_cast<long double>(way.value) * a.rows[0].at(0);
    } else {
      const long double sign = random.below(2) == 0 ? 1 : -1;
      changed.rows[i] = {{i, way.value != 0 ? way.value : sign * powers_of_ten(random, 1, 12)[0]}};
    }
  }
  return with_solution(std::move(changed), x);
}

KnownSystem in_other_units(const KnownSystem& system, const Column& rows, const Column& units) {
  Column x = system.x;
  for (std::size_t i = 0; i < x.size(); ++i) x[i] /= units[i];
  return with_solution(rescaled(rows, system.a, units), std::move(x));
}

Column powers_of_ten(Random& random, Count size, int decades) {
  Column powers(size);
  for (Exact& power : powers) power = std::pow(10.0, random.below(2 * decades + 1) - decades);
  return powers;
}

}  // namespace strake::test
