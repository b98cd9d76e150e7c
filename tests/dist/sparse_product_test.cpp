// The distributed product and adjoint of matrices of nodes, against the naive ones.
#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/product.hpp"
#include "dist/matrix/sorted_product.hpp"
#include "tests/support/dist_matrices.hpp"

namespace strake::test {
namespace {

using W = Complex<double>;

/// A pattern of nodes whose blocks are full.
Reference in_blocks(Random& random, const Reference& nodes, int height, int width) {
  Reference a(nodes.size() * height, nodes.cols * width);
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& entry : nodes.rows[i / height]) {
      for (int c = 0; c < width; ++c) a.at(i, entry.first * width + c) = random.value();
    }
  }
  return a;
}

struct Nodes {
  NodePattern pattern;
  Buffer<W> values;
};

Nodes to_nodes(const Reference& a, const Partition& rows, const Partition& columns, int height,
               int width) {
  const int rank = comm().rank();
  std::vector<Count> named;
  for (Count i = rows.first(rank) * height; i < rows.end(rank) * height; ++i) {
    for (const auto& entry : a.rows[i]) named.push_back(entry.first / width);
  }
  Numbering numbering{columns.first(rank), static_cast<Index>(columns.size(rank)), nullptr, 0};
  Buffer<Count> ghosts =
      foreign_among(device(), numbering, Buffer<Count>::from_host(device(), named));
  const std::vector<Count> host_ghosts = ghosts.to_host();
  numbering.ghosts = host_ghosts.data();
  numbering.ghost_count = static_cast<Index>(host_ghosts.size());

  std::vector<Index> offsets{0};
  std::vector<Index> indices;
  Column values;
  for (Count i = rows.first(rank) * height; i < rows.end(rank) * height; ++i) {
    std::map<Count, Exact> line;
    for (const auto& [j, value] : a.rows[i])
      line[Count{numbering.local(j / width)} * width + j % width] = value;
    for (const auto& [j, value] : line) {
      values.push_back(value);
      if (i % height == 0 && j % width == 0) indices.push_back(static_cast<Index>(j / width));
    }
    if (i % height == 0) offsets.push_back(static_cast<Index>(indices.size()));
  }
  return {NodePattern::owning(rows, Halo(runtime(), columns, std::move(ghosts)),
                              Buffer<Index>::from_host(device(), offsets),
                              Buffer<Index>::from_host(device(), indices), height, width),
          upload<W>(values)};
}

void expect_same(const NodePattern& pattern, const Buffer<W>& values, const Reference& expected) {
  const Nodes wanted = to_nodes(expected, pattern.rows, pattern.columns.owners(),
                                pattern.layout.height, pattern.layout.width);
  EXPECT_TRUE(pattern.columns.ghosts().to_host() == wanted.pattern.columns.ghosts().to_host());
  EXPECT_TRUE(pattern.offset_storage.to_host() == wanted.pattern.offset_storage.to_host());
  EXPECT_TRUE(pattern.column_storage.to_host() == wanted.pattern.column_storage.to_host());
  EXPECT_LE(relative_error(download(values), download(wanted.values)), 1e-15);
}

struct Shape {
  Count nodes;
  int longest;
  std::array<int, 3> block;  ///< The left blocks' height and width, and the right blocks' width.
};

/// Two factors with short rows and one long one, on random partitions.
class KernelSparseProduct : public testing::TestWithParam<Shape> {
 protected:
  static Reference with_a_long_row(Reference a) {
    // Each window takes a pass over the row, so a GPU would spend long on a full one.
    for (Count j = 0; j < a.size(); j += 1 + a.size() / 2000) a.at(a.size() / 2, j) = 1;
    return a;
  }
  Reference random_nodes(Count rows) { return random_.sparse(rows, rows + 1, shape_.longest, n_); }

  Shape shape_ = GetParam();
  Count n_ = shape_.nodes;
  Random random_{1, true};
  Reference a_ =
      in_blocks(random_, with_a_long_row(random_nodes(n_)), shape_.block[0], shape_.block[1]);
  Reference b_ = in_blocks(random_, random_nodes(n_ + 1), shape_.block[1], shape_.block[2]);
  Partition inner_ = random_partition(random_, n_ + 1);
  Nodes left_ =
      to_nodes(a_, random_partition(random_, n_), inner_, shape_.block[0], shape_.block[1]);
  Nodes right_ =
      to_nodes(b_, inner_, random_partition(random_, n_ + 2), shape_.block[1], shape_.block[2]);
};
INSTANTIATE_TEST_SUITE_P(Shapes, KernelSparseProduct,
                         testing::Values(Shape{9000, 3, {1, 1, 1}}, Shape{700, 40, {1, 1, 1}},
                                         Shape{600, 90, {1, 1, 1}}, Shape{300, 6, {3, 2, 6}},
                                         Shape{12, 4, {16, 1, 16}}, Shape{200, 30, {3, 3, 3}},
                                         Shape{100, 2, {3, 3, 3}}, Shape{100, 9, {3, 3, 6}},
                                         Shape{60, 9, {6, 3, 6}}, Shape{60, 9, {6, 6, 6}},
                                         Shape{12, 4, {16, 3, 16}}));

TEST_P(KernelSparseProduct, MatchesTheNaiveOne) {
  const Reference expected = naive_product(a_, b_);
  const auto product = SparseProduct::plan(left_.pattern, right_.pattern, expected.entries());
  if (!product) FAIL() << "it was refused";
  expect_same(product->pattern(), product->values(left_.values.data(), right_.values.data()),
              expected);
}

TEST_P(KernelSparseProduct, IsRefusedOneValueOverItsLimit) {
  const Count values = naive_product(a_, b_).entries();
  EXPECT_FALSE(SparseProduct::plan(left_.pattern, right_.pattern, values - 1));
}

TEST_P(KernelSparseProduct, AdjointOfAFactorMatchesTheNaiveOne) {
  const SparseAdjoint adjoint(left_.pattern);
  expect_same(adjoint.pattern(), adjoint.values(left_.values.data()), naive_adjoint(a_));
}

class KernelSortedProduct : public KernelSparseProduct {};
INSTANTIATE_TEST_SUITE_P(Shapes, KernelSortedProduct,
                         testing::Values(Shape{3000, 3, {1, 1, 1}}, Shape{200, 30, {1, 1, 1}},
                                         Shape{2, 1, {1, 1, 1}}));

TEST_P(KernelSortedProduct, MatchesTheNaiveOneInBatchesShorterThanARow) {
  GhostRows rows(right_.pattern, left_.pattern.columns);
  const auto sorted =
      SortedProduct::of(device(), left_.pattern.layout, rows.layout(), nullptr, 500);
  if (!sorted) FAIL() << "it has too many terms";
  const Reference expected = naive_product(a_, b_);
  EXPECT_FALSE(sorted->columns(runtime(), rows.columns().size(), expected.entries() - 1));
  auto listed = sorted->columns(runtime(), rows.columns().size(), expected.entries());
  if (!listed) FAIL() << "it was refused";

  Halo halo = halo_of_used_ghosts(runtime(), right_.pattern.columns.owners(), rows.columns(),
                                  listed->columns);
  rows.renumber(halo.numbering());
  const NodePattern product = NodePattern::owning(
      left_.pattern.rows, std::move(halo), std::move(listed->offsets), std::move(listed->columns));
  Buffer<W> values = product.value_storage<W>();
  sorted->multiply(left_.values.data(), rows.fetch(right_.values.data()).all, product.layout,
                   product.columns.size(), values.data());
  expect_same(product, values, expected);
}

TEST_P(KernelSortedProduct, LeavesOutTheRowsThatAreNotWanted) {
  // The long row is wanted, and so is every second row from there.
  const auto is_wanted = [&](Count i) { return i % 2 == n_ / 2 % 2; };
  const Partition& rows = left_.pattern.rows;
  std::vector<Index> offsets{0};
  for (Count i = rows.first(comm().rank()); i < rows.end(comm().rank()); ++i)
    offsets.push_back(offsets.back() + (is_wanted(i) ? 1 : 0));
  const auto wanted = Buffer<Index>::from_host(device(), offsets);
  Reference expected = naive_product(a_, b_);
  for (Count i = 0; i < n_; ++i) {
    if (!is_wanted(i)) expected.rows[i].clear();
  }
  const auto product =
      SparseProduct::plan(left_.pattern, right_.pattern, expected.entries(), wanted.data());
  if (!product) FAIL() << "it was refused";
  expect_same(product->pattern(), product->values(left_.values.data(), right_.values.data()),
              expected);
}

TEST(KernelSortedProductChoice, SortsOnlyIfARowIsFarLongerThanTheRest) {
  Random random(1, true);
  const auto sorts = [&](const Reference& a) {
    std::vector<Count> sizes(comm().size());
    sizes.front() = a.size();
    const Partition rows = Partition::from_sizes(sizes);
    const Nodes nodes = to_nodes(a, rows, rows, 1, 1);
    const NodeLayout& layout = nodes.pattern.layout;
    return comm().any(SortedProduct::if_faster(device(), layout, layout, nullptr).has_value());
  };
  EXPECT_TRUE(sorts(arrow(random, 1000)));
  EXPECT_FALSE(sorts(laplace2d(30)));
}

}  // namespace
}  // namespace strake::test
