// Pulls on a plate of linear triangles, in plane stress. Each rank adds its own elements' matrices,
// whoever owns their nodes, and gives the rigid-body modes.
#include <strake/strake.hpp>

#include <array>
#include <iostream>
#include <vector>

namespace {

constexpr int kLength = 120;  // In unit squares.
constexpr int kHeight = 20;
constexpr int kNodes = (kLength + 1) * (kHeight + 1);
constexpr double kYoung = 1000;
constexpr double kPoisson = 0.3;

struct Node {
  int x;
  int y;

  static Node numbered(int number) { return {number / (kHeight + 1), number % (kHeight + 1)}; }
  [[nodiscard]] int unknown(int axis) const { return 2 * (x * (kHeight + 1) + y) + axis; }
  /// The left edge slides along a wall, and one corner is pinned.
  [[nodiscard]] bool is_held(int axis) const { return x == 0 && (axis == 0 || y == 0); }
};

struct Entries {
  void add_triangle(const std::array<Node, 3>& nodes) {
    constexpr double kShear = kYoung / (2 * (1 + kPoisson));
    constexpr double kLame = kYoung * kPoisson / (1 - kPoisson * kPoisson);
    const auto gradient = [&](int corner) {  // Of its hat function; the area is a half.
      const Node next = nodes[(corner + 1) % 3];
      const Node last = nodes[(corner + 2) % 3];
      return std::array{next.y - last.y, last.x - next.x};
    };
    for (int i = 0; i < 6; ++i) {
      for (int j = 0; j < 6; ++j) {
        const auto g = gradient(i / 2);
        const auto h = gradient(j / 2);
        const int a = i % 2;
        const int b = j % 2;
        if (i != j && (nodes[i / 2].is_held(a) || nodes[j / 2].is_held(b))) continue;
        const int along = a == b ? g[0] * h[0] + g[1] * h[1] : 0;
        rows.push_back(nodes[i / 2].unknown(a));
        columns.push_back(nodes[j / 2].unknown(b));
        values.push_back((kLame * g[a] * h[b] + kShear * (g[b] * h[a] + along)) / 2);
      }
    }
  }

  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;
};

}  // namespace

int main() try {
  const strake::Context context(MPI_COMM_WORLD);
  const auto share = [&](int total, int rank) { return total * rank / context.ranks(); };
  Entries entries;
  for (int x = share(kLength, context.rank()); x < share(kLength, context.rank() + 1); ++x) {
    for (int y = 0; y < kHeight; ++y) {
      entries.add_triangle({{{x, y}, {x + 1, y}, {x + 1, y + 1}}});
      entries.add_triangle({{{x, y}, {x + 1, y + 1}, {x, y + 1}}});
    }
  }
  const int first = share(kNodes, context.rank());
  const std::int64_t rows = std::int64_t{2} * (share(kNodes, context.rank() + 1) - first);
  const strake::Matrix<double> a(
      context, strake::Coordinates<double>{.local_rows = rows,
                                           .cols = std::int64_t{2} * kNodes,
                                           .entries = std::ssize(entries.values),
                                           .row_indices = entries.rows.data(),
                                           .column_indices = entries.columns.data(),
                                           .values = entries.values.data()});

  std::vector<double> load(rows);
  std::vector<double> modes(3 * rows);
  for (std::int64_t i = 0; i < rows; i += 2) {
    const Node node = Node::numbered(first + static_cast<int>(i / 2));
    if (node.x == kLength) load[i] = node.y % kHeight == 0 ? 0.5 : 1;
    modes[i] = modes[rows + i + 1] = 1;
    modes[2 * rows + i] = -node.y;
    modes[2 * rows + i + 1] = node.x;
  }
  strake::Solver<double> solver(a, strake::Options().set("block_size", 2),
                                strake::Vectors<double>::from_host(a, modes, 3));
  std::vector<double> u(rows);
  const strake::Report report =
      solver.solve({.data = load.data(), .rows = rows}, {.data = u.data(), .rows = rows});
  if (context.rank() == context.ranks() - 1) {
    std::cout << to_string(report.status) << " in " << report.iterations
              << " iterations, stretch over the exact one = " << u[rows - 2] * kYoung / kLength
              << '\n';
  }
  return report.status == strake::Status::converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
