// Tests the preconditioner that one rank builds for all.
#include "dist/preconditioners/gathered.hpp"

#include "dist/preconditioners/builder.hpp"
#include "tests/support/dist_matrices.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/trees.hpp"

namespace strake::test {
namespace {

std::unique_ptr<SolverNode<double>> gathered_node(Problem<double>& problem, const char* precond) {
  Options options = options_for("gmres", precond);
  resolve_options(problem, options, {});
  return make_gathered<double>({problem, options, {}});
}

/// Expects that the node takes A·x to x, or Aᴴ·x with its adjoint, for three columns at once.
void expect_inverse(SolverNode<double>& node, const Reference& a, const Partition& rows,
                    bool is_adjoint) {
  constexpr int kColumns = 3;
  Random random(2, false);
  std::vector<Column> expected;
  std::vector<double> own;
  for (int j = 0; j < kColumns; ++j) {
    const Column& x = expected.emplace_back(random.column(a.size()));
    const Column b = (is_adjoint ? naive_adjoint(a) : a).times(x);
    std::ranges::copy(rounded<double>(own_part(b, rows)), std::back_inserter(own));
  }
  DistVectors<double> b(runtime(), rows, kColumns);
  DistVectors<double> y(runtime(), rows, kColumns);
  b.assign(own);
  y.assign(own);
  node.reserve(kColumns);
  comm().check_errors();
  apply_either<double>(node, is_adjoint, b.view(), y.view());
  const Column found = download(y.values);
  for (int j = 0; j < kColumns; ++j) {
    const Column x = gather(part_of(found, j * y.local_rows(), y.local_rows()));
    EXPECT_LE(largest_error(x, expected[j]), 1e-12);
  }
}

TEST(Gathered, InvertsTheMatrixAndItsAdjointForNewValuesToo) {
  Random random(1, false);
  Reference a = convection(6);
  std::vector<Count> sizes(comm().size());
  sizes.back() = a.size();
  for (const Partition& rows : {random_partition(random, a.size()), Partition::from_sizes(sizes)}) {
    DistMatrix<double> matrix = dist_matrix<double>(a, rows, rows);
    Problem<double> problem(matrix);
    const auto node = gathered_node(problem, "dense");
    for (int turn = 0; turn < 2; ++turn) {
      EXPECT_EQ(node->update().factorisation, "lu");
      node->prepare_adjoint();
      for (const bool is_adjoint : {false, true}) expect_inverse(*node, a, rows, is_adjoint);
      for (Count i = 0; i < a.size(); ++i) a.at(i, i) += i % 3;
      set_values(matrix, a);
      problem.update();
    }
    EXPECT_EQ(outline(node->describe()), "gathered(dense)");
  }
}

TEST(Gathered, TellsAllRanksOfAZeroPivot) {
  Reference a = tridiagonal(20, -1, 4, -1);
  a.at(17, 17) = 0;
  const Partition rows = Partition::even(a.size(), comm().size());
  const DistMatrix<double> matrix = dist_matrix<double>(a, rows, rows);
  Problem<double> problem(matrix);
  const Obstacle obstacle =
      gathered_node(problem, "jacobi")->update().obstacle.value_or(Obstacle());
  EXPECT_EQ(obstacle.row, 17);
  EXPECT_CONTAINS(obstacle.message, "diagonal");
}

}  // namespace
}  // namespace strake::test
