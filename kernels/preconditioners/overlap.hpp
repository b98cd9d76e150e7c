// Kernels for an overlapping subdomain: a rank's own rows, and ghost rows from its neighbours.
#pragma once

#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

/// The numbering of a subdomain. It follows the global order, so ghost rows lie both before and
/// after the rank's own.
struct SubdomainLayout {
  Index ghosts_before;
  Index own;
  Index ghosts;

  [[nodiscard]] STRAKE_HD Index size() const { return own + ghosts; }
  [[nodiscard]] STRAKE_HD Index place_of_ghost(Index ghost) const {
    return ghost < ghosts_before ? ghost : ghost + own;
  }
  template <class T>
  [[nodiscard]] STRAKE_HD T* element(Count place, T* own_values, T* ghost_values) const {
    if (place < ghosts_before) return ghost_values + place;
    return place < ghosts_before + own ? own_values + (place - ghosts_before)
                                       : ghost_values + (place - own);
  }
};

/// Joins the owned and the ghost values into one vector of the subdomain.
template <class T>
struct Extend {
  SubdomainLayout extent;
  const T* own;
  const T* ghosts;
  T* extended;

  STRAKE_HD void operator()(Count i) const { extended[i] = *extent.element(i, own, ghosts); }
};

/// Splits a vector of the subdomain into its owned and its ghost values.
template <class T>
struct Separate {
  SubdomainLayout extent;
  const T* extended;
  T* own;
  T* ghosts;

  STRAKE_HD void operator()(Count i) const { *extent.element(i, own, ghosts) = extended[i]; }
};

/// Gives each node of a numbering its place in the extent, or −1 if it lies outside.
struct PlaceInSubdomain {
  Numbering nodes;
  SubdomainLayout extent;
  const Count* ghosts;  ///< Those of the extent, global and ascending.
  Index* places;

  STRAKE_HD void operator()(Count i) const {
    const auto node = static_cast<Index>(i);
    if (node < nodes.own) {
      places[i] = node + extent.ghosts_before;
      return;
    }
    const Index ghost = first_at_least(ghosts, 0, extent.ghosts, nodes.global(node));
    const bool is_inside = ghost < extent.ghosts && ghosts[ghost] == nodes.global(node);
    places[i] = is_inside ? extent.place_of_ghost(ghost) : -1;
  }
};

}  // namespace strake::detail
