// A mesh in d dimensions has V(k) ≈ c·(2k + 1)ᵈ rows within k steps of a row. Two radii give d and
// c, so the mesh is (n/c)^(1/d) steps across, and a cut through it has s = n / (n/c)^(1/d) rows.
// Nested dissection then cuts 2ˡ parts at level l, each by s·2^(−l·(d − 1)/d) rows. A cut of s rows
// adds a multiple of s² entries to the factor, and costs a multiple of s³ operations.
#include "dist/direct/factor_size.hpp"

#include "kernels/direct/growth.hpp"
#include "kernels/random.hpp"

namespace strake::detail {
namespace {

/// The mean volume of a few balls, at each radius from 0. They stop growing before they would
/// overlap much.
template <class T>
std::vector<double> ball_volumes(Problem<T>& problem) {
  constexpr std::size_t kLargestRadius = 6;
  using Grow = GrowBalls<T>;
  VectorSpace& space = problem.space;
  const Count rows = problem.matrix.rows.total();
  Buffer<T> marks = space.vector<T>();
  Buffer<Wide<T>> reached = space.vector<Wide<T>>();
  space.communicator().check_errors();
  marks.zero();
  reached.zero();
  Grow grow{.centres = {},
            .fixed = problem.fixed_marks(),
            .reached = reached.data(),
            .marks = marks.data()};
  // A fixed unknown has no neighbours, so centres are drawn until some are free.
  constexpr int kMostDraws = 256;
  double balls = 0;
  for (int draw = 0; balls == 0 && draw < kMostDraws;) {
    for (Count& centre : grow.centres)
      centre = static_cast<Count>(splitmix64(draw++) % rows) - problem.matrix.first_row();
    balls = space.totals(grow)[0];
  }
  std::vector<double> volumes{1};
  while (volumes.size() <= 2 || (volumes.size() <= kLargestRadius &&
                                 5 * balls * volumes.back() < static_cast<double>(rows))) {
    problem.product.apply_magnitudes(marks.data(), reached.data());
    volumes.push_back(balls > 0 ? space.totals(grow)[0] / balls : 1);
  }
  return volumes;
}

}  // namespace

template <class T>
FactorSize estimate_factor_size(Problem<T>& problem) {
  // A cut's columns also reach the cuts around it. These two fit the factors of regular grids.
  constexpr double kEntriesPerSquare = 3;
  constexpr double kOperationsPerCube = 8;
  const auto rows = static_cast<double>(problem.remaining().inspection().free_rows());
  if (rows == 0) return {};
  const std::vector<double> volumes = ball_volumes(problem.remaining());
  const std::size_t outer = volumes.size() - 1;
  const auto diameter = [](std::size_t radius) { return static_cast<double>(2 * radius + 1); };
  const double dimension = std::max(1.0, std::log(volumes[outer] / volumes[outer / 2]) /
                                             std::log(diameter(outer) / diameter(outer / 2)));
  const double across = diameter(outer) * std::pow(rows / volumes[outer], 1 / dimension);
  FactorSize size{static_cast<double>(problem.matrix.entries) / 2, 0};
  double cut = rows / across;
  double parts = 1;
  while (2 * parts * cut < rows) {
    size.entries += kEntriesPerSquare * parts * cut * cut;
    size.operations += kOperationsPerCube * parts * cut * cut * cut;
    parts *= 2;
    cut *= std::exp2(1 / dimension - 1);
  }
  return {std::min(size.entries, rows * rows / 2),
          std::min(size.operations, rows * rows * rows / 3)};
}

#define STRAKE_INSTANTIATE(T) template FactorSize estimate_factor_size(Problem<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
