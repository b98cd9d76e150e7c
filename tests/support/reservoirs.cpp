// The Jacobians of reservoirs.
#include "tests/support/grid_assembly.hpp"

namespace strake::test {
namespace {

/// The state about which the reservoir is linearised, in SI units.
struct ReservoirCell {
  double pressure;
  double water;
  double gas;
  double permeability;

  // The phases are water, oil and gas. Oil fills the pores that the others leave.
  static double viscosity(int phase) { return std::array{1e-3, 5e-3, 1e-4}[phase]; }
  [[nodiscard]] double share(int phase) const {
    return std::array{water, 1 - water - gas, gas}[phase];
  }
  [[nodiscard]] double mobility(int phase) const {
    return share(phase) * share(phase) / viscosity(phase);
  }
  [[nodiscard]] double mobility_slope(int phase) const {
    return 2 * share(phase) / viscosity(phase);
  }
};

/// Adds a term in the share of a phase to a row. The cell's unknowns start at `first`.
void add_share_term(Reference& a, Count row, Count first, int phases, int phase, double term) {
  const double sign = phase == 1 ? -1 : 1;
  if (phase != 2) a.at(row, first + 1) += sign * term;
  if (phase != 0 && phases == 3) a.at(row, first + 2) += sign * term;
}

/// Water has spread from the injector at (0, 0) about half way to the producer at (1, 1).
ReservoirCell reservoir_cell(double x, double y, int phases) {
  const double way = (x + y) / 2 + 0.05 * std::sin(6 * x) * std::sin(5 * y);
  return {3e7 - 1e7 * way, 0.5 - 0.3 * std::tanh(12 * (way - 0.45)),
          phases == 3 ? 0.05 + 0.1 * way : 0,
          1e-13 * std::pow(10, std::sin(11 * x + 2 * y) * std::cos(8 * y))};
}

constexpr double kReservoirSide = 1000;
constexpr double kReservoirThickness = 10;

/// Adds the derivatives of each phase's flux between two cells.
void add_fluxes(Reference& a, const std::vector<ReservoirCell>& cells, int phases, Count from,
                Count to) {
  if (cells[from].pressure < cells[to].pressure) std::swap(from, to);
  const ReservoirCell& upwind = cells[from];
  const double transmissibility =
      2 * kReservoirThickness / (1 / upwind.permeability + 1 / cells[to].permeability);
  const double drop = upwind.pressure - cells[to].pressure;
  for (int phase = 0; phase < phases; ++phase) {
    for (const auto& [cell, sign] : {std::pair{from, 1}, {to, -1}}) {
      const Count row = phases * cell + phase;
      a.at(row, phases * from) += sign * transmissibility * upwind.mobility(phase);
      a.at(row, phases * to) -= sign * transmissibility * upwind.mobility(phase);
      add_share_term(a, row, phases * from, phases, phase,
                     sign * transmissibility * upwind.mobility_slope(phase) * drop);
    }
  }
}

CoupledSystem reservoir(Count n, double days, int phases) {
  constexpr double kPorosity = 0.25;
  constexpr double kCompressibility = 5e-10;
  constexpr double kDrawdown = 2e6;  // The producer's pressure lies this far below its cell's.
  std::vector<ReservoirCell> cells;
  for (const Place& cell : places_in(0, n, n)) {
    cells.push_back(reservoir_cell((as_real(cell[1]) + 0.5) / as_real(n),
                                   (as_real(cell[2]) + 0.5) / as_real(n), phases));
  }
  const double storage =
      kPorosity * kReservoirThickness * std::pow(kReservoirSide / as_real(n), 2) / (86400 * days);
  Reference a(phases * n * n, phases * n * n);
  for (Count c = 0; c < n * n; ++c) {
    const Count first = phases * c;
    for (int phase = 0; phase < phases; ++phase) {
      a.at(first + phase, first) += storage * cells[c].share(phase) * kCompressibility;
      add_share_term(a, first + phase, first, phases, phase, storage);
    }
    if (c % n > 0) add_fluxes(a, cells, phases, c - 1, c);
    if (c >= n) add_fluxes(a, cells, phases, c - n, c);
  }
  a.at(0, 0) += kReservoirThickness * cells[0].permeability / ReservoirCell::viscosity(0);
  const Count last = a.size() - phases;
  const double well_index = kReservoirThickness * cells.back().permeability;
  for (int phase = 0; phase < phases; ++phase) {
    a.at(last + phase, last) += well_index * cells.back().mobility(phase);
    add_share_term(a, last + phase, last, phases, phase,
                   well_index * cells.back().mobility_slope(phase) * kDrawdown);
  }

  CoupledSystem system(in_double(a));
  for (Count i = 0; i < a.size(); ++i) system.fields[i] = static_cast<std::int32_t>(i % phases);
  system.units = {0x1p20, 0x1p-4, 0x1p-4};
  return system;
}

}  // namespace

CoupledSystem two_phase_reservoir(Count n, double days) { return reservoir(n, days, 2); }

CoupledSystem three_phase_reservoir(Count n, double days) { return reservoir(n, days, 3); }

}  // namespace strake::test
