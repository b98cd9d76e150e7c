// Tests the Krylov driver, and the methods under preconditioners that Strake does not offer.
#include "core/krylov/driver.hpp"

#include "dist/matrix/dist_product.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

/// Multiplies by a matrix, so that no method can fuse it. Each call scales it by `growth`.
class MatrixPreconditioner final : public Preconditioner<double> {
 public:
  MatrixPreconditioner(const Reference& m, double growth)
      : matrix_(distribute<double>(m)),
        product_(Access::state(matrix_).matrix, StorageChoice::automatic),
        factors_(upload<double>(Column(matrix_.local_rows(), 1))),
        growth_(growth) {}

  void apply(MultiVectorView<const double> x, MultiVectorView<double> y) override {
    product_.apply(x, y);
    for_each(device(), factors_.size(), Scale<double>{growth_, factors_.data()});
    for_each(device(), factors_.size(), MultiplyElements<double>{factors_.data(), y.data, y.data});
  }

 private:
  Matrix<double> matrix_;
  DistProduct<double> product_;
  Buffer<double> factors_;
  double growth_;
};

class DriverTest : public testing::Test {
 protected:
  static constexpr Count kOrder = 60;

  Outcome run(MakeMethod<double>* method, Preconditioner<double>* preconditioner) {
    DistProduct<double> product(Access::state(matrix).matrix, StorageChoice::automatic);
    VectorSpace space(device(), runtime().communicator(), matrix.local_rows());
    Driver<double> driver(space, product, preconditioner, method, {kOrder, 30, 2, 1000});
    const auto rhs = distribute(matrix, {b});
    const DistVectors<double>& given = Access::state(rhs).vectors;
    auto x = Vectors<double>::zeros(matrix);
    Outcome outcome = driver.solve(given.view()[0], Access::state(x).vectors.view()[0], 1e-8, 100);
    EXPECT_EQ(to_string(outcome.status), "converged");
    EXPECT_LE(a.residual(b, gather(x)), 1e-8);
    return outcome;
  }

  Reference a = tridiagonal(kOrder, -1, 8, -1);
  Reference near_inverse = tridiagonal(kOrder, 1, 8, 1);
  Column b = Random(1, false).column(kOrder);
  Matrix<double> matrix = distribute<double>(a);
};

TEST_F(DriverTest, AGeneralPreconditionerReducesTheIterationsOfEveryMethod) {
  MatrixPreconditioner preconditioner(near_inverse, 1);
  for (const auto& method : kMethods<double>) {
    if (method.needs == Needs::nothing) continue;
    SCOPED_TRACE(method.name);
    EXPECT_LT(run(method.make, &preconditioner).iterations, run(method.make, nullptr).iterations);
  }
}

TEST_F(DriverTest, FlexibleGmresToleratesAVaryingPreconditioner) {
  MatrixPreconditioner steady(near_inverse, 1);
  MatrixPreconditioner changing(near_inverse, -1.5);
  EXPECT_EQ(run(make_fgmres<double>, &changing).iterations,
            run(make_gmres<double>, &steady).iterations);
}

TEST_F(DriverTest, FlexibleCgToleratesAVaryingPreconditioner) {
  MatrixPreconditioner steady(near_inverse, 1);
  MatrixPreconditioner changing(near_inverse, 3);
  EXPECT_EQ(run(make_fcg<double>, &changing).iterations, run(make_cg<double>, &steady).iterations);
}

TEST_F(DriverTest, TheResultIsBitwiseIndependentOfTheBatchLength) {
  for_each_solver([&](Options options, bool /*needs_hermitian*/) {
    options.set("restart", 5);
    const Solved single = solve(matrix, b, options.set("batch", 1));
    const Solved batched = solve(matrix, b, options.set("batch", 7));
    expect_converged(a, b, batched);
    EXPECT_EQ(single.report.iterations, batched.report.iterations);
    EXPECT_EQ(single.x, batched.x);
  });
}

TEST_F(DriverTest, AnIterationNeitherAllocatesNorWaits) {
  for (const auto& method : kMethods<double>) {
    const auto cost_of = [&](int iterations) {
      Solver<double> solver(matrix, options_for(method.name, "jacobi")
                                        .set("batch", 4)
                                        .set("max_iterations", iterations)
                                        .set("rtol", 0));
      const auto rhs = distribute(matrix, {b});
      auto x = Vectors<double>::zeros(matrix);
      const DeviceCounters before = device().counters();
      EXPECT_EQ(solver.solve(rhs, x).iterations, iterations);
      if (!method.needs_hermitian()) {  // CG inspects the matrix to explain a failure.
        EXPECT_EQ(device().counters().allocations, before.allocations);
      }
      return std::pair(device().counters().allocations - before.allocations,
                       device().counters().waits - before.waits);
    };
    EXPECT_EQ(cost_of(1), cost_of(4)) << method.name;
  }
}

}  // namespace
}  // namespace strake::test
