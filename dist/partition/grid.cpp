#include "dist/partition/grid.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/drivers.hpp"

namespace strake::detail {
namespace {

constexpr Count kLongestReach = 4;

Count volume(const std::array<Count, 3>& extents) { return extents[0] * extents[1] * extents[2]; }

/// The fewest steps along each axis that cover a distance.
std::array<Count, 3> steps_for(Count distance, Count line, Count plane) {
  const auto nearest = [](Count length, Count stride) {
    return (length + (length < 0 ? -stride : stride) / 2) / stride;
  };
  const Count z = nearest(distance, plane);
  const Count y = nearest(distance - z * plane, line);
  return {std::abs(distance - z * plane - y * line), std::abs(y), std::abs(z)};
}

struct GridFit {
  Count steps = 0;  ///< Summed over the distances, with a cap for each.
  Count unexplained = 0;
  Count reach = 1;
};

GridFit fit_of(const std::vector<Count>& distances, Count line, Count plane) {
  GridFit fit;
  for (const Count distance : distances) {
    const std::array<Count, 3> steps = steps_for(distance, line, plane);
    const Count reach = std::ranges::max(steps);
    fit.steps += std::min(steps[0] + steps[1] + steps[2], 4 * kLongestReach);
    if (reach > kLongestReach) {
      ++fit.unexplained;
    } else {
      fit.reach = std::max(fit.reach, reach);
    }
  }
  return fit;
}

}  // namespace

std::optional<NumberedGrid> grid_with_distances(Count nodes, std::vector<Count> distances) {
  std::erase(distances, 0);
  // A line and a plane are among the distances, and each divides the next. A single plane is a grid
  // in two dimensions.
  std::set<Count> strides{nodes};
  for (const Count distance : distances) {
    if (distance > kLongestReach && nodes % distance == 0) strides.insert(distance);
  }
  constexpr std::size_t kMostStrides = 32;
  if (strides.size() > kMostStrides) return {};
  std::optional<NumberedGrid> best;
  Count fewest_steps = 0;
  for (const Count plane : strides) {
    for (const Count line : strides) {
      if (plane <= 2 * line || plane % line != 0) continue;
      const GridFit fit = fit_of(distances, line, plane);
      // Some may be left over, such as those across a periodic boundary or to a well.
      if (5 * fit.unexplained > std::ssize(distances) || (best && fit.steps >= fewest_steps))
        continue;
      best = NumberedGrid{{line, plane / line, nodes / plane}, fit.reach};
      fewest_steps = fit.steps;
    }
  }
  return best;
}

template <class T>
std::optional<NumberedGrid> find_grid(const DistMatrix<T>& matrix, int node_size) {
  Device& device = matrix.runtime.device();
  const SplitRows<T>& split = matrix.split;
  const Count samples = matrix.local_rows() > 0 ? SampleDistances::kRows : 0;
  Buffer<Count> distances(device, samples * SampleDistances::kMostEntries);
  distances.zero();
  for_each(device, samples,
           SampleDistances{matrix.first_row(), node_size, split.local.view().pattern(),
                           split.halo.view().pattern(), split.halo.row_ids.data(),
                           split.halo_columns.data(), distances.data()});
  std::optional<NumberedGrid> own;
  if (matrix.rows.total() % node_size == 0)
    own = grid_with_distances(matrix.rows.total() / node_size, distances.to_host());
  std::vector<NumberedGrid> votes = matrix.runtime.comm().gather_all(own.value_or(NumberedGrid{}));
  // Once the votes are sorted, a majority includes the middle one.
  std::ranges::sort(votes, {},
                    [](const NumberedGrid& grid) { return std::pair(grid.extents, grid.reach); });
  const NumberedGrid& middle = votes[votes.size() / 2];
  const Count agreeing = std::ranges::count(votes, middle.extents, &NumberedGrid::extents);
  return middle.reach > 0 && 2 * agreeing > std::ssize(votes) ? std::optional(middle)
                                                              : std::nullopt;
}

Boxes::Boxes(const NumberedGrid& grid, int ranks) : grid_(grid), cuts_(ranks) {
  bisect({}, grid.extents, 0, ranks);
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is the logarithm of the ranks.
void Boxes::bisect(std::array<Count, 3> corner, std::array<Count, 3> extents, int first, int end) {
  if (end - first == 1) {
    largest_ = std::max(largest_, volume(extents));
    return;
  }
  // Of equally long axes the slowest is cut, which moves the fewest rows and keeps the lines long.
  int axis = 2;
  for (const int other : {1, 0}) axis = extents[other] > extents[axis] ? other : axis;
  const int middle = (first + end) / 2;
  const Count whole = extents[axis];
  const Count lower = std::llround(static_cast<double>(whole) * (middle - first) / (end - first));
  cuts_[middle] = {axis, corner[axis] + lower};
  cut_area_ += volume(extents) / std::max<Count>(whole, 1);
  extents[axis] = lower;
  bisect(corner, extents, first, middle);
  corner[axis] += lower;
  extents[axis] = whole - lower;
  bisect(corner, extents, middle, end);
}

Count Boxes::ghosts_of_slices() const {
  const auto [x, y, z] = grid_.extents;
  return 2 * (std::ssize(cuts_) - 1) * (z > 1 ? x * y : x) * grid_.reach;
}

bool Boxes::is_balanced() const {
  constexpr double kMostOverMean = 1.15;
  return static_cast<double>(largest_ * std::ssize(cuts_)) <=
         kMostOverMean * static_cast<double>(volume(grid_.extents));
}

Buffer<Index> Boxes::parts(Device& device, Count first_row, Count rows, int node_size) const {
  const auto cuts = Buffer<Cut>::from_host(device, cuts_);
  Buffer<Index> found(device, rows);
  const Count line = grid_.extents[0];
  for_each(device, rows,
           PlaceInBoxes{first_row, node_size, line, line * grid_.extents[1], cuts.data(),
                        static_cast<int>(cuts_.size()), found.data()});
  return found;
}

#define STRAKE_INSTANTIATE(T) \
  template std::optional<NumberedGrid> find_grid(const DistMatrix<T>&, int);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
