// The Jacobians of reservoirs.
#include "tests/support/grid_assembly.hpp"

namespace strake::test {
namespace {

/// The state about which the reservoir is linearised, in SI units.
struct ReservoirCell {
  double pressure;
  double saturation;
  double permeability;

  /// Water is phase 0. Its share of the pores rises with the saturation, and that of oil falls.
  static double sign(int phase) { return phase == 0 ? 1 : -1; }
  static double viscosity(int phase) { return phase == 0 ? 1e-3 : 5e-3; }
  [[nodiscard]] double share(int phase) const { return phase == 0 ? saturation : 1 - saturation; }
  [[nodiscard]] double mobility(int phase) const {
    return share(phase) * share(phase) / viscosity(phase);
  }
  [[nodiscard]] double mobility_slope(int phase) const {
    return 2 * sign(phase) * share(phase) / viscosity(phase);
  }
};

/// Water has spread from the injector at (0, 0) about half way to the producer at (1, 1).
ReservoirCell reservoir_cell(double x, double y) {
  const double way = (x + y) / 2 + 0.05 * std::sin(6 * x) * std::sin(5 * y);
  return {3e7 - 1e7 * way, 0.5 - 0.3 * std::tanh(12 * (way - 0.45)),
          1e-13 * std::pow(10, std::sin(11 * x + 2 * y) * std::cos(8 * y))};
}

constexpr double kReservoirSide = 1000;
constexpr double kReservoirThickness = 10;

/// Adds the derivatives of each phase's flux between two cells.
void add_fluxes(Reference& a, const std::vector<ReservoirCell>& cells, Count from, Count to) {
  if (cells[from].pressure < cells[to].pressure) std::swap(from, to);
  const ReservoirCell& upwind = cells[from];
  const double transmissibility =
      2 * kReservoirThickness / (1 / upwind.permeability + 1 / cells[to].permeability);
  const double drop = upwind.pressure - cells[to].pressure;
  for (const int phase : {0, 1}) {
    for (const auto& [cell, sign] : {std::pair{from, 1}, {to, -1}}) {
      const Count row = 2 * cell + phase;
      a.at(row, 2 * from) += sign * transmissibility * upwind.mobility(phase);
      a.at(row, 2 * to) -= sign * transmissibility * upwind.mobility(phase);
      a.at(row, 2 * from + 1) += sign * transmissibility * upwind.mobility_slope(phase) * drop;
    }
  }
}

}  // namespace

CoupledSystem two_phase_reservoir(Count n, double days) {
  constexpr double kPorosity = 0.25;
  constexpr double kCompressibility = 5e-10;
  constexpr double kDrawdown = 2e6;  // The producer's pressure lies this far below its cell's.
  std::vector<ReservoirCell> cells;
  for (const Place& cell : places_in(0, n, n)) {
    cells.push_back(reservoir_cell((as_real(cell[1]) + 0.5) / as_real(n),
                                   (as_real(cell[2]) + 0.5) / as_real(n)));
  }
  const double storage =
      kPorosity * kReservoirThickness * std::pow(kReservoirSide / as_real(n), 2) / (86400 * days);
  Reference a(2 * n * n, 2 * n * n);
  for (Count c = 0; c < n * n; ++c) {
    for (const int phase : {0, 1}) {
      a.at(2 * c + phase, 2 * c) += storage * cells[c].share(phase) * kCompressibility;
      a.at(2 * c + phase, 2 * c + 1) += storage * ReservoirCell::sign(phase);
    }
    if (c % n > 0) add_fluxes(a, cells, c - 1, c);
    if (c >= n) add_fluxes(a, cells, c - n, c);
  }
  a.at(0, 0) += kReservoirThickness * cells[0].permeability / ReservoirCell::viscosity(0);
  const Count last = a.size() - 2;
  const double well_index = kReservoirThickness * cells.back().permeability;
  for (const int phase : {0, 1}) {
    a.at(last + phase, last) += well_index * cells.back().mobility(phase);
    a.at(last + phase, last + 1) += well_index * cells.back().mobility_slope(phase) * kDrawdown;
  }

  CoupledSystem system(in_double(a));
  for (Count c = 0; c < n * n; ++c) system.fields[2 * c + 1] = 1;
  system.units = {0x1p20, 0x1p-4, 1};
  return system;
}

}  // namespace strake::test
