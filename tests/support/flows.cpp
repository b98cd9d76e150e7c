// Stokes, Oseen and Darcy flow.
#include <algorithm>

#include "tests/support/grid_assembly.hpp"

namespace strake::test {
namespace {

// In a plane, a place is {kind, i, j}. The kinds 0 and 1 are the velocities along each axis.
constexpr Count kPressure = 2;

Place face_of(Place cell, Count axis, Count side) {
  cell[0] = axis;
  return moved(cell, axis, side);
}

/// Adds B and Bᵀ for faces of the given length.
void add_divergence(Assembly& assembly, const std::vector<Place>& cells, double length) {
  for (const Place& cell : cells) {
    for (const Count axis : {0, 1}) {
      assembly.add_pair(cell, face_of(cell, axis, 0), length);
      assembly.add_pair(cell, face_of(cell, axis, 1), -length);
    }
  }
}

class StaggeredAssembly {
 public:
  explicit StaggeredAssembly(const StaggeredFlow& flow)
      : flow_(flow), cells_{flow.nx, flow.ny}, h_(1 / as_real(std::max(flow.nx, flow.ny))) {}

  CoupledSystem assemble() && {
    std::vector<Place> faces = places_in(0, flow_.nx + 1, flow_.ny);
    std::ranges::copy(places_in(1, flow_.nx, flow_.ny + 1), std::back_inserter(faces));
    const std::vector<Place> cells = places_in(kPressure, flow_.nx, flow_.ny);
    for (const Place& face : faces) {
      if (flow_.keeps_walls || !is_wall(face)) assembly_.declare(face, 0);
    }
    for (const Place& cell : cells) assembly_.declare(cell, 1);
    add_divergence(assembly_, cells, h_);
    for (const Place& face : faces) {
      if (is_wall(face)) {
        assembly_.fix(face, false);
      } else {
        add_momentum(face);
      }
    }
    if (flow_.outlet == StaggeredFlow::kPinnedPressure) assembly_.fix(cells[0], true);

    CoupledSystem system = assembly_.system();
    system.pressure_mass = tridiagonal(std::ssize(cells), 0, h_ * h_, 0);
    if (flow_.outlet == StaggeredFlow::kEnclosed) system.constant_null_field = 1;
    return system;
  }

 private:
  [[nodiscard]] bool is_outlet(const Place& face) const {
    return flow_.outlet == StaggeredFlow::kOutflow && face[0] == 0 && face[1] == flow_.nx;
  }
  [[nodiscard]] bool is_wall(const Place& face) const {
    const Count along = face[1 + face[0]];
    return (along == 0 || along == cells_[face[0]]) && !is_outlet(face);
  }

  [[nodiscard]] double wind(const Place& face, Count axis) const {
    const auto centred = [&](Count d) {
      return as_real(2 * face[1 + d] + (d == face[0] ? 0 : 1)) / as_real(cells_[d]) - 1;
    };
    const double along = centred(axis);
    return (axis == 0 ? 1 : -1) * flow_.wind * centred(1 - axis) * (1 - along * along);
  }

  /// Each neighbour adds a weight times the difference between the two velocities.
  void add_momentum(const Place& face) {
    // The control volume of a face in the outlet is half as wide.
    const double width = is_outlet(face) ? 0.5 : 1;
    assembly_.add(face, face, flow_.mass * Exact(width * h_ * h_));
    for (const auto& [axis, side] : {std::pair{0, -1}, {0, 1}, {1, -1}, {1, 1}}) {
      const Place next = moved(face, axis, side);
      const Count end = cells_[axis] + (axis == face[0] ? 1 : 0);
      const bool is_outside = next[1 + axis] < 0 || next[1 + axis] == end;
      if (is_outside && axis == 0 && side == 1 && flow_.outlet == StaggeredFlow::kOutflow) continue;
      const double outward = side * h_ * wind(face, axis);
      const double convection = flow_.is_upwind ? std::min(outward, 0.0) : outward / 2;
      const double weight = (flow_.viscosity - convection) * (axis == 1 ? width : 1);
      // Beyond a parallel wall lies the velocity's mirror image, with the opposite sign.
      assembly_.add(face, face, is_outside ? 2 * weight : weight);
      assembly_.add(face, next, -weight);
    }
  }

  StaggeredFlow flow_;
  std::array<Count, 2> cells_;
  double h_;
  Assembly assembly_;
};

/// Adds the terms between the corners `p` and `q` of a bilinear element of side h.
void add_corner_pair(Assembly& flow, Assembly& masses, const Place& cell, int p, int q, double h,
                     double sign) {
  const auto at = [&](Count kind, int corner) {
    return Place{kind, cell[1] + corner % 2, cell[2] + corner / 2};
  };
  const auto is_level = [&](int axis) { return (p >> axis & 1) == (q >> axis & 1); };
  const auto mass = [&](int axis) { return is_level(axis) ? 1 / 3.0 : 1 / 6.0; };
  const double laplacian = (is_level(0) ? 1 : -1) * mass(1) + (is_level(1) ? 1 : -1) * mass(0);
  for (const int axis : {0, 1}) {
    const double divergence = ((q >> axis & 1) == 1 ? -0.5 : 0.5) * h * mass(1 - axis);
    flow.add(at(axis, p), at(axis, q), laplacian);
    flow.add(at(axis, q), at(kPressure, p), divergence);
    flow.add(at(kPressure, p), at(axis, q), sign * divergence);
  }
  // A bubble on an interval of length h has the mean h²/12, which is the usual weight.
  flow.add(at(kPressure, p), at(kPressure, q), -sign * h * h / 12 * laplacian);
  masses.add(at(kPressure, p), at(kPressure, q), h * h * mass(0) * mass(1));
}

}  // namespace

CoupledSystem staggered_flow(const StaggeredFlow& flow) {
  return StaggeredAssembly(flow).assemble();
}

CoupledSystem stabilised_flow(Count n, bool is_symmetric) {
  Assembly flow;
  Assembly masses;
  for (const Place& node : places_in(kPressure, n + 1, n + 1)) {
    if (node[1] > 0 && node[2] % n != 0) {
      for (const Count axis : {0, 1}) flow.declare({axis, node[1], node[2]}, 0);
    }
    flow.declare(node, 1);
    masses.declare(node, 0);
  }
  for (const Place& cell : places_in(kPressure, n, n)) {
    for (int pair = 0; pair < 16; ++pair)
      add_corner_pair(flow, masses, cell, pair / 4, pair % 4, 1 / as_real(n),
                      is_symmetric ? 1 : -1);
  }
  CoupledSystem system = flow.system();
  system.pressure_mass = masses.system().a;
  return system;
}

CoupledSystem mixed_darcy(Count n, double decades) {
  Assembly assembly;
  const std::vector<Place> cells = places_in(kPressure, n, n);
  for (const Place& face : places_in(0, n + 1, n)) assembly.declare(face, 0);
  for (const Place& face : places_in(1, n, n - 1)) assembly.declare(moved(face, 1, 1), 0);
  for (const Place& cell : cells) assembly.declare(cell, 1);
  add_divergence(assembly, cells, 1);
  for (const Place& cell : cells) {
    const double x = (as_real(cell[1]) + 0.5) / as_real(n);
    const double y = (as_real(cell[2]) + 0.5) / as_real(n);
    const double resistance = std::pow(10, decades / 2 * std::sin(9 * x + y) * std::cos(7 * y));
    for (const Count axis : {0, 1}) {
      const Place lower = face_of(cell, axis, 0);
      const Place upper = face_of(cell, axis, 1);
      assembly.add(lower, lower, resistance / 3);
      assembly.add(upper, upper, resistance / 3);
      assembly.add_pair(lower, upper, resistance / 6);
    }
  }
  return assembly.system();
}

}  // namespace strake::test
