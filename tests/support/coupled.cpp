// What applies to any coupled system: borders and renumberings.
#include "tests/support/coupled.hpp"

#include <algorithm>
#include <numeric>

#include "tests/support/grid_assembly.hpp"

namespace strake::test {
namespace {

Reference renumbered(const Reference& a, const Renumbering& places) {
  Reference result(a.size(), a.cols);
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) result.at(places[i], places[j]) = value;
  }
  return result;
}

}  // namespace

CoupledSystem with_mean_value(CoupledSystem system, const std::vector<Count>& rows) {
  const Count last = system.a.cols++;
  system.a.rows.emplace_back();
  for (const Count row : rows)
    system.a.at(row, last) = system.a.at(last, row) = 1 / as_real(std::ssize(rows));
  system.fields.push_back(1);
  system.constant_null_field.reset();
  system.pressure_mass = {0, 0};
  return system;
}

std::vector<Count> rows_in_field(const CoupledSystem& system, int field) {
  std::vector<Count> rows;
  for (Count i = 0; i < system.a.size(); ++i) {
    if (system.fields[i] == field) rows.push_back(i);
  }
  return rows;
}

Renumbering random_renumbering(Random& random, Count rows) {
  Renumbering places(rows);
  std::iota(places.begin(), places.end(), 0);
  for (Count i = 1; i < rows; ++i) std::swap(places[i], places[random.below(i + 1)]);
  return places;
}

Renumbering by_component(Count rows, Count node_size) {
  Renumbering places(rows);
  for (Count i = 0; i < rows; ++i) places[i] = i % node_size * (rows / node_size) + i / node_size;
  return places;
}

CoupledSystem renumbered(const CoupledSystem& system, const Renumbering& places) {
  CoupledSystem result = system;
  result.a = renumbered(system.a, places);
  result.curl_curl = renumbered(system.curl_curl, places);
  for (Count i = 0; i < system.a.size(); ++i) result.fields[places[i]] = system.fields[i];
  for (Count i = 0; i < system.gradient.size(); ++i)
    result.gradient.rows[places[i]] = system.gradient.rows[i];

  const std::vector<Count> pressures = rows_in_field(result, 1);
  Renumbering within;
  for (const Count row : rows_in_field(system, 1))
    within.push_back(std::ranges::lower_bound(pressures, places[row]) - pressures.begin());
  result.pressure_mass = renumbered(system.pressure_mass, within);
  return result;
}

CoupledSystem shuffled(const CoupledSystem& system) {
  Random random(5, false);
  return renumbered(system, random_renumbering(random, system.a.size()));
}

}  // namespace strake::test
