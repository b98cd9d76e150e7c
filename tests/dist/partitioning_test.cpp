// Tests the parts of a repartitioning: finding grids, cutting them, and moving rows.
#include "dist/partition/grid.hpp"
#include "dist/partition/multilevel.hpp"
#include "dist/partition/repartition.hpp"
#include "dist/partition/repayment.hpp"
#include "tests/support/dist_matrices.hpp"
#include "tests/support/multigrid.hpp"

namespace strake::test {
namespace {

using Extents = std::array<Count, 3>;

/// The distances of the stencil with all points within `reach`, or only those on the axes.
std::vector<Count> stencil(Extents extents, Count reach, bool is_full) {
  std::vector<Count> distances;
  for (Count z = extents[2] > 1 ? -reach : 0; z <= (extents[2] > 1 ? reach : 0); ++z) {
    for (Count y = -reach; y <= reach; ++y) {
      for (Count x = -reach; x <= reach; ++x) {
        if (is_full || (x * y == 0 && y * z == 0 && x * z == 0))
          distances.push_back(std::abs(x + extents[0] * (y + extents[1] * z)));
      }
    }
  }
  return distances;
}

TEST(HostGrid, IsFoundFromTheDistancesOfItsStencil) {
  for (const Extents extents : {Extents{152, 152, 152}, Extents{30, 31, 29}, Extents{12, 600, 11},
                                Extents{1000, 37, 1}, Extents{4096, 4096, 4096}}) {
    for (const auto& [reach, is_full] : {std::pair(1, false), {1, true}, {2, false}, {2, true}}) {
      EXPECT_EQ(grid_with_distances(extents[0] * extents[1] * extents[2],
                                    stencil(extents, reach, is_full)),
                (NumberedGrid{extents, reach}));
    }
  }
  EXPECT_FALSE(grid_with_distances(1000, {0, 1, 1}));
  EXPECT_FALSE(grid_with_distances(64000, {40, 1600, 777, 31415, 2718, 16180, 14142}));
}

TEST(HostGrid, IsCutIntoBoxesWithAboutTheSurfaceOfCubes) {
  constexpr Count kSide = 152;
  for (const int ranks : {8, 12, 27, 31, 32, 100, 512}) {
    const Boxes boxes({{kSide, kSide, kSide}, 1}, ranks);
    EXPECT_LE(boxes.ghosts(), 1.2 * 6 * kSide * kSide * (std::cbrt(ranks) - 1)) << ranks;
    EXPECT_TRUE(boxes.is_balanced()) << ranks;
  }
  EXPECT_EQ(Boxes({{kSide, kSide, kSide}, 1}, 32).ghosts(), 2 * kSide * kSide * (3 + 3 + 1));
  EXPECT_FALSE(Boxes({{3, 3, 3}, 1}, 2).is_balanced());
}

TEST(HostRepayment, TakesBoxesForThinSlicesAndTheMultilevelPartitionForManySolves) {
  const auto slices = [](double side, double ranks, double solves) {
    const double rows = side * side * side;
    return Repayment{ranks, rows, 7 * rows, 2 * (ranks - 1) * side * side, solves, true};
  };
  EXPECT_TRUE(slices(2048, 512, 1).is_repaid_by_boxes(6.0 * 7 * 2048 * 2048));
  EXPECT_FALSE(slices(2048, 512, 0).is_repaid_by_boxes(6.0 * 7 * 2048 * 2048));
  EXPECT_FALSE(slices(512, 8, 1000).is_repaid_by_boxes(6.0 * 512 * 512));
  EXPECT_FALSE(slices(2048, 512, 1).is_repaid_by_multilevel());
  EXPECT_TRUE(slices(2048, 512, 20).is_repaid_by_multilevel());
  Repayment cramped = slices(2048, 512, 20);
  cramped.has_room = false;
  EXPECT_FALSE(cramped.is_repaid_by_boxes(0));
}

/// Moves each row to the rank `parts[row]`, and compares the copy with the permuted reference.
template <class T>
void expect_moved(Random& random, const Reference& a, const std::vector<Index>& parts) {
  const Partition rows = random_partition(random, a.size());
  std::vector<Count> numbers(a.size());
  Count next = 0;
  for (int rank = 0; rank < comm().size(); ++rank) {
    for (Count i = 0; i < a.size(); ++i) numbers[i] = parts[i] == rank ? next++ : numbers[i];
  }
  const auto permuted = [&](const Reference& given) {
    Reference result(a.size(), a.size());
    for (Count i = 0; i < a.size(); ++i) {
      for (const auto& [j, value] : given.rows[i]) result.at(numbers[i], numbers[j]) = value;
    }
    return result;
  };
  DistMatrix<T> given = dist_matrix<T>(a, rows, rows);
  const auto own = std::span(parts).subspan(given.first_row(), given.local_rows());
  Repartition<T> moved(given, Buffer<Index>::from_host(device(), own));
  // copy_values refuses a matrix whose blocks, or the order within their rows, differ.
  DistMatrix<T> expected = dist_matrix<T>(permuted(a), moved.matrix().rows, moved.matrix().rows);
  EXPECT_EQ(gathered(moved.matrix()).rows, gathered(expected).rows);
  expected.copy_values(moved.matrix());
  EXPECT_EQ(moved.matrix().local_rows(), std::ranges::count(parts, comm().rank()));
  EXPECT_EQ(moved.given_row(numbers[3]), 3);

  const Reference changed = with_random_values(random, a);
  set_values(given, changed);
  moved.take_values(given);
  set_values(expected, permuted(changed));
  EXPECT_EQ(gathered(moved.matrix()).rows, gathered(expected).rows);
}

TEST(MovedRows, AreThePermutedMatrixForAnyParts) {
  if (comm().size() == 1) GTEST_SKIP() << "one rank is never repartitioned";
  Random random(5, false);
  for (const Reference& a : {random.dominant(70, false), arrow(random, 40), laplace2d(9)}) {
    std::vector<Index> parts(a.size(), comm().size() - 1);
    expect_moved<double>(random, a, parts);
    for (Count i = 0; i < a.size(); ++i)
      parts[i] = static_cast<Index>(splitmix64(i) % comm().size());
    expect_moved<double>(random, a, parts);
    expect_moved<Complex<float>>(random, a, parts);
  }
}

TEST(MultilevelParts, KeepNodesWholeAndRanksEvenLong) {
  if (!can_partition_graphs()) GTEST_SKIP() << "there is no PT-Scotch";
  Random random(2, false);
  const Reference a = shuffled(random, laplace2d(240));
  const Partition rows = random_partition(random, a.size());
  const std::vector<Index> parts =
      comm().concatenate(multilevel_parts(dist_matrix<double>(a, rows, rows), 3).to_host());
  ASSERT_EQ(parts.size(), a.size());
  for (Count i = 0; i < a.size(); ++i) ASSERT_EQ(parts[i], parts[i - i % 3]) << i;
  EXPECT_LE(std::ranges::count(parts, comm().rank()), 1.15 * a.size() / comm().size());
}

}  // namespace
}  // namespace strake::test
