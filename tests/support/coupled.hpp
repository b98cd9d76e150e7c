// Systems of coupled physics, assembled naively. Every entry is exact in double precision.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "tests/support/reference.hpp"

namespace strake::test {

/// A matrix, with what the code that assembled it would know besides.
struct CoupledSystem {
  /// All rows start in field 0.
  explicit CoupledSystem(Reference matrix) : a(std::move(matrix)), fields(a.size()) {}

  Reference a;
  std::vector<std::int32_t> fields;
  /// The usual size of each field's unknowns.
  std::array<double, 3> units{1, 1, 1};
  /// The field in which a constant is a null vector.
  std::optional<int> constant_null_field;

  Reference pressure_mass{0, 0};

  Reference gradient{0, 0};
  std::vector<std::vector<double>> coordinates;  ///< Along each axis.
  Reference curl_curl{0, 0};                     ///< The matrix without its mass term.
};

struct StaggeredFlow {
  enum Outlet { kEnclosed, kPinnedPressure, kOutflow };

  std::int64_t nx;
  std::int64_t ny;
  double viscosity = 1;
  Exact mass = 0;   ///< The inverse of a time step, or i·ω.
  double wind = 0;  ///< The greatest speed of a vortex that fills the box.
  bool is_upwind = false;
  /// The normal velocities on the walls stay, as identity rows whose columns are kept.
  bool keeps_walls = false;
  Outlet outlet = kEnclosed;  ///< An outflow is on the right.
};

/// Finite volumes for mass·u − viscosity·Δu + wind·∇u + ∇p and −div u, on square cells in a box
/// whose longer side is 1. The velocities are field 0 and come first, and the pressures are
/// field 1.
CoupledSystem staggered_flow(const StaggeredFlow& flow);

/// Stokes flow on n × n bilinear elements for both fields, numbered node by node, with an outflow
/// on the right. C is a pressure Laplacian, and the form is [F Bᵀ; B −C] or [F Bᵀ; −B C].
CoupledSystem stabilised_flow(std::int64_t n, bool is_symmetric);

/// Lowest-order Raviart–Thomas elements on n × n cells, with the pressure given on the left and the
/// right. The permeability spans `decades`. The fluxes are field 0, and the pressures field 1.
CoupledSystem mixed_darcy(std::int64_t n, double decades);

using Position = std::array<double, 3>;

struct EdgeMesh {
  std::int64_t n;
  int axes = 2;
  /// It is taken at the centre of each cell.
  std::function<Exact(const Position&)> conductivity = [](const Position&) { return Exact{1}; };
  bool flips_edges = true;  ///< Edges point either way at random, and not only up their axis.
  /// The edges in the boundary stay, as identity rows and columns.
  bool keeps_boundary = false;
};

/// curl curl u + conductivity·u on lowest-order edge elements in the unit square or cube, with n
/// cells along each axis. Edges are numbered by their lower vertex. The matrix is multiplied by
/// 36/n² in 2D and by 216/n in 3D, which makes the curl-curl term whole.
CoupledSystem edge_elements(const EdgeMesh& mesh);

/// The Jacobian of a fully implicit step of `days` for water and oil on n × n cells, between two
/// wells, with upwind mobilities. Each cell has its pressure in Pa as field 0, and then its water
/// saturation as field 1. Its equations are the balances of water and of oil.
CoupledSystem two_phase_reservoir(std::int64_t n, double days);
/// The same with gas, whose saturation is field 2 and whose balance comes last. Zeros are not
/// stored, so each of a cell's equations has another pattern.
CoupledSystem three_phase_reservoir(std::int64_t n, double days);

/// It sets the voltage of node `plus` against that of `minus`.
struct VoltageSource {
  static constexpr std::int64_t kGround = -1;
  std::int64_t plus;
  std::int64_t minus = kGround;
};

/// Modified nodal analysis of n × n nodes joined by random resistors. The voltages are field 0, and
/// the currents through the sources follow as field 1. Only a source grounds the grid.
CoupledSystem resistor_grid(Random& random, std::int64_t n,
                            const std::vector<VoltageSource>& sources);
/// In each block of 8 × 8 nodes: a grounded source, a floating one, and a chain of each kind.
std::vector<VoltageSource> mixed_sources(std::int64_t n);

/// Adds a last row and column with a multiplier, in field 1, that sets the mean over `rows`. They
/// must be those of the system's constant null vector, if it has one.
CoupledSystem with_mean_value(CoupledSystem system, const std::vector<std::int64_t>& rows);
std::vector<std::int64_t> rows_in_field(const CoupledSystem& system, int field);

/// The new number of each row.
using Renumbering = std::vector<std::int64_t>;

Renumbering random_renumbering(Random& random, std::int64_t rows);
/// Takes rows that are numbered node by node to a numbering component by component.
Renumbering by_component(std::int64_t rows, std::int64_t node_size);
/// P·A·Pᵀ. The fields, the pressure mass matrix and the gradient's rows follow.
CoupledSystem renumbered(const CoupledSystem& system, const Renumbering& places);
/// The same for a random P, which depends only on the number of rows.
CoupledSystem shuffled(const CoupledSystem& system);

}  // namespace strake::test
