// Tests global indices past 32 bits, on a partition whose first row has such an index.
#include "dist/solve/dist_solver.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

void expect_solves_from(Count first, const Reference& a,
                        std::initializer_list<const char*> preconds) {
  const Partition near = Partition::even(a.size(), comm().size());
  std::vector<Count> starts(near.starts().begin(), near.starts().end());
  for (Count& start : starts) start += first;
  const Partition far(starts);

  // Each rank supplies rows that mostly belong to other ranks.
  std::vector<Count> rows;
  std::vector<Count> columns;
  std::vector<double> values;
  for (Count i = comm().rank(); i < a.size(); i += comm().size()) {
    for (const auto& [j, value] : a.rows[i]) {
      rows.push_back(first + i);
      columns.push_back(first + j);
      values.push_back(rounded<double>(value));
    }
  }
  const auto on_device = [](const auto& host) {
    return Buffer<typename std::decay_t<decltype(host)>::value_type>::from_host(device(), host);
  };
  const DistMatrix<double> matrix(
      runtime(), far, far,
      AssemblyPlan().take_coordinates<double>(runtime(), far,
                                              {{on_device(rows).data(), true},
                                               {on_device(columns).data(), true},
                                               on_device(values).data(),
                                               static_cast<Index>(values.size()),
                                               0,
                                               far.total()}));
  const Column b = a.row_sums();
  DistVectors<double> rhs(runtime(), far, 1);
  rhs.assign(rounded<double>(part_of(b, near.first(comm().rank()), rhs.local_rows())));
  for (const char* precond : preconds) {
    SCOPED_TRACE(precond);
    DistVectors<double> x(runtime(), far, 1);
    const Options options = options_for("gmres", precond).set("partition", "rows");
    const Report report = DistSolver<double>(matrix, options).solve(rhs, x, {});
    expect_converged(a, b, {report, gather(download(x.values))});
    EXPECT_LE(report.iterations, solve(distribute<double>(a), b, options).report.iterations + 8);
  }
}

TEST(LargeIndices, RowsPast32BitsConvergeLikeRowsFromZeroLong) {
  for (const Count first : {(Count{1} << 31U) - 300, Count{5} << 32U})
    expect_solves_from(first, laplace2d(24), {"jacobi", "block-jacobi", "ilu", "fsai", "amg"});
}

}  // namespace
}  // namespace strake::test
