// The geometric partition of a structured grid whose nodes are numbered line by line and plane by
// plane. The matrix alone shows the grid: the distance from a row to each of its columns is a few
// nodes, plus a few lines, plus a few planes. Recursive coordinate bisection then cuts it into
// boxes.
#pragma once

#include <array>
#include <optional>

#include "dist/matrix/dist_matrix.hpp"
#include "kernels/partition/boxes.hpp"

namespace strake::detail {

struct NumberedGrid {
  std::array<Count, 3> extents;  ///< In nodes, with the quickest axis first.
  Count reach;                   ///< The farthest that the stencil goes along an axis.

  bool operator==(const NumberedGrid&) const = default;
};

/// The grid of so many nodes, in two or three dimensions, that explains most of these distances.
std::optional<NumberedGrid> grid_with_distances(Count nodes, std::vector<Count> distances);

/// Collective. The grid that most ranks see in a sample of their rows.
template <class T>
std::optional<NumberedGrid> find_grid(const DistMatrix<T>& matrix, int node_size);

/// A grid with a box for each rank.
class Boxes {
 public:
  Boxes(const NumberedGrid& grid, int ranks);

  /// Cuts follow whole planes, so a small grid may not divide evenly.
  [[nodiscard]] bool is_balanced() const;
  /// The ghost nodes of all boxes together, leaving out those at edges and corners.
  [[nodiscard]] Count ghosts() const { return 2 * cut_area_ * grid_.reach; }
  /// The same for ranks that own consecutive nodes.
  [[nodiscard]] Count ghosts_of_slices() const;
  /// The box of each of these rows.
  [[nodiscard]] Buffer<Index> parts(Device& device, Count first_row, Count rows,
                                    int node_size) const;

 private:
  void bisect(std::array<Count, 3> corner, std::array<Count, 3> extents, int first, int end);

  NumberedGrid grid_;
  std::vector<Cut> cuts_;
  Count cut_area_ = 0;
  Count largest_ = 0;
};

}  // namespace strake::detail
