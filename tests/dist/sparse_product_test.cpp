// Multigrid's distributed product and adjoint against the naive ones.
#include "dist/amg/sparse_product.hpp"
#include "dist/amg/adjoint.hpp"
#include "tests/support/convert.hpp"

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
  const Nodes wanted = to_nodes(expected, pattern.rows, pattern.columns.nodes(),
                                pattern.layout.height, pattern.layout.width);
  EXPECT_TRUE(pattern.columns.ghosts().to_host() == wanted.pattern.columns.ghosts().to_host());
  EXPECT_TRUE(pattern.offset_room.to_host() == wanted.pattern.offset_room.to_host());
  EXPECT_TRUE(pattern.column_room.to_host() == wanted.pattern.column_room.to_host());
  EXPECT_LE(relative_error(download(values), download(wanted.values)), 1e-15);
}

Reference naive_product(const Reference& left, const Reference& right) {
  Reference product(left.size(), right.cols);
  for (Count i = 0; i < left.size(); ++i) {
    for (const auto& [k, factor] : left.rows[i]) {
      for (const auto& [j, value] : right.rows[k]) product.at(i, j) += factor * value;
    }
  }
  return product;
}

Reference naive_adjoint(const Reference& a) {
  Reference adjoint(a.cols, a.size());
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) adjoint.at(j, i) = std::conj(value);
  }
  return adjoint;
}

TEST(KernelSparseProduct, MatchesTheNaiveOneWithShortAndLongRows) {
  struct Shape {
    Count nodes;
    int longest;
    std::array<int, 3> block;
  };
  Random random(1, true);
  for (const auto& [nodes, longest, block] :
       {Shape{9000, 3, {1, 1, 1}}, Shape{700, 40, {1, 1, 1}}, Shape{300, 6, {3, 2, 6}},
        Shape{12, 4, {16, 1, 16}}, Shape{200, 30, {3, 3, 3}}, Shape{100, 2, {3, 3, 3}},
        Shape{100, 9, {3, 3, 6}}, Shape{60, 9, {6, 3, 6}}, Shape{12, 4, {16, 3, 16}}}) {
    SCOPED_TRACE(nodes);
    Reference left_nodes = random.sparse(nodes, nodes + 1, longest, nodes);
    // Many windows long. Each takes a pass over the row, so a GPU would spend long on a full one.
    for (Count j = 0; j < nodes; j += 1 + nodes / 2000) left_nodes.at(nodes / 2, j) = 1;
    const Reference a = in_blocks(random, left_nodes, block[0], block[1]);
    const Reference b =
        in_blocks(random, random.sparse(nodes + 1, nodes + 2, longest, nodes), block[1], block[2]);
    const Partition inner = random_partition(random, nodes + 1);
    const Nodes left = to_nodes(a, random_partition(random, nodes), inner, block[0], block[1]);
    const Nodes right = to_nodes(b, inner, random_partition(random, nodes + 2), block[1], block[2]);

    const Reference expected = naive_product(a, b);
    EXPECT_FALSE(SparseProduct::plan(left.pattern, right.pattern, expected.entries() - 1));
    const auto product = SparseProduct::plan(left.pattern, right.pattern, expected.entries());
    if (!product) FAIL() << "it was refused";
    expect_same(product->pattern(), product->values(left.values.data(), right.values.data()),
                expected);
    const Adjoint adjoint(left.pattern);
    expect_same(adjoint.pattern(), adjoint.values(left.values.data()), naive_adjoint(a));
  }
}

}  // namespace
}  // namespace strake::test
