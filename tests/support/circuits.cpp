// Circuits with ideal sources.
#include "tests/support/grid_assembly.hpp"

namespace strake::test {

CoupledSystem resistor_grid(Random& random, Count n, const std::vector<VoltageSource>& sources) {
  const Count rows = n * n + std::ssize(sources);
  CoupledSystem system({rows, rows});
  Reference& a = system.a;
  const auto join = [&](Count i, Count j) {
    const double conductance = as_real(2 + random.below(15)) / 4;
    a.at(i, i) += conductance;
    a.at(j, j) += conductance;
    a.at(i, j) = a.at(j, i) = -conductance;
  };
  for (Count node = 0; node < n * n; ++node) {
    if (node % n > 0) join(node, node - 1);
    if (node >= n) join(node, node - n);
  }
  Count row = n * n;
  for (const auto& [plus, minus] : sources) {
    a.at(row, plus) = a.at(plus, row) = 1;
    if (minus != VoltageSource::kGround) a.at(row, minus) = a.at(minus, row) = -1;
    system.fields[row++] = 1;
  }
  return system;
}

std::vector<VoltageSource> mixed_sources(Count n) {
  std::vector<VoltageSource> sources;
  for (const Place& block : places_in(0, n / 8, n / 8)) {
    const auto node = [&](Count i, Count j) { return 8 * block[1] + i + n * (8 * block[2] + j); };
    sources.insert(sources.end(), {{node(1, 1)},
                                   {node(5, 1), node(6, 2)},
                                   {node(1, 6), node(1, 5)},
                                   {node(1, 5), node(1, 4)},
                                   {node(1, 4)},
                                   {node(4, 4), node(4, 5)},
                                   {node(5, 7), node(6, 7)},
                                   {node(5, 7), node(4, 5)}});
  }
  return sources;
}

}  // namespace strake::test
