#pragma once

#include <vector>

namespace strake::detail {

/// The 24×24 stiffness matrix of the unit cube with E = 1 and ν = 0.3, from 2×2×2 Gauss points,
/// numbered as kElementUnknowns says. It is exactly symmetric.
std::vector<double> hexahedron_stiffness();

}  // namespace strake::detail
