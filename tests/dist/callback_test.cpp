// Tests operators and preconditioners that the caller supplies as callbacks.
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

/// Applies an evenly partitioned reference matrix, as a caller's matrix-free code would.
template <class T>
struct Free {
  explicit Free(Reference matrix)
      : a(std::move(matrix)), rows(Partition::even(a.size(), comm().size())) {}

  [[nodiscard]] Count size() const { return rows.size(comm().rank()); }
  [[nodiscard]] std::vector<T> own(const Column& x) const {
    return rounded<T>(part_of(x, rows.first(comm().rank()), size()));
  }
  [[nodiscard]] Callback<T> product(Memory memory = Memory::host) const {
    return {[this](const T* x, T* y) {
              std::vector<T> part(size());
              device().transfer(part.data(), x, size() * sizeof(T));
              device().transfer(y, own(a.times(gather(exact(part)))).data(), size() * sizeof(T));
            },
            memory};
  }
  Solved solve(Solver<T>& solver, const Column& b) const {
    std::vector<T> x(size());
    const Report report =
        solver.solve({.data = own(b).data(), .rows = size()}, {.data = x.data(), .rows = size()});
    return {report, gather(exact(x))};
  }

  Reference a;
  Partition rows;
};

template <class T>
class KernelCallbacks : public testing::Test {};
TYPED_TEST_SUITE(KernelCallbacks, PublicScalars);

TYPED_TEST(KernelCallbacks, AMatrixFreeSolveChoosesItsMethodBySymmetry) {
  Random random(1, kComplexScalar<TypeParam>);
  for (const bool is_hermitian : {true, false}) {
    const Free<TypeParam> free(random.dominant(30, is_hermitian));
    Solver<TypeParam> solver(context(), free.size(),
                             free.product(is_hermitian ? Memory::host : Memory::device));
    const Column b = random.column(30);
    const Solved solved = free.solve(solver, b);
    EXPECT_EQ(to_string(solved.report.status), "converged");
    EXPECT_EQ(solved.report.method, is_hermitian ? "cg" : "bicgstab");
    EXPECT_LE(free.a.residual(b, solved.x), kIsSingle<Native<TypeParam>> ? 1.01e-4 : 1e-8);
  }
}

TEST(Callbacks, AMonitorIsShownTheIterateThatItsResidualBelongsTo) {
  const Free<double> free(laplace2d(6));
  const Column b = Random(5, false).column(36);
  const std::vector<double> own_b = free.own(b);
  for (const char* method : {"cg", "minres", "bicgstab", "gmres", "fgmres"}) {
    SCOPED_TRACE(method);
    const Options options = residual_only(options_for(method, "none").set("batch", 1), b);
    Solver<double> solver(distribute<double>(free.a), options);
    const Solved unwatched = free.solve(solver, b);
    std::vector<double> x(free.size());
    Count calls = 0;
    solver.show_iterates(true);
    solver.set_stop_check([] { return false; });
    solver.set_monitor([&](const Progress& now) {
      ++calls;
      EXPECT_NEAR(free.a.residual(b, gather(exact(x))), now.residual, 1e-12) << now.iteration;
      return false;
    });
    const Report report = solver.solve({.data = own_b.data(), .rows = free.size()},
                                       {.data = x.data(), .rows = free.size()});
    EXPECT_GE(calls, report.iterations - 1);
    EXPECT_EQ(report.iterations, unwatched.report.iterations);
    EXPECT_EQ(gather(exact(x)), unwatched.x);
  }
}

TEST(Callbacks, AnExactPreconditionerTakesOneStepWithEveryMethod) {
  const Free<double> free(tridiagonal(20, -1, 2, -1));
  const Callback<double> inverse{[&](const double* x, double* y) {
    std::ranges::copy(free.own(free.a.solve(gather(exact(std::vector(x, x + free.size()))))), y);
  }};
  const Column b = Random(2, false).column(20);
  for (const auto& method : kMethods<double>) {
    if (method.name == "lsqr") continue;
    Solver<double> solver(distribute<double>(free.a),
                          residual_only(Options().set("method", method.name), b), inverse);
    const Solved solved = free.solve(solver, b);
    expect_converged(free.a, b, solved);
    EXPECT_EQ(solved.report.iterations, 1) << method.name;
    EXPECT_EQ(solved.report.precond, "callback");
  }
}

TEST(Callbacks, MayUseAnotherSolversPreconditionerLong) {
  const Free<double> free(laplace2d(30));
  Solver<double> multigrid(distribute<double>(free.a), Options().set("precond", "amg"));
  const Callback<double> cycle{
      [&](const double* x, double* y) {
        multigrid.precondition({x, Memory::device, free.size()}, {y, Memory::device, free.size()});
      },
      Memory::device};
  Solver<double> solver(context(), free.size(), free.product(), residual_only({}, Column(900, 1)),
                        cycle);
  const Solved solved = free.solve(solver, Column(900, 1));
  EXPECT_LE(free.a.residual(Column(900, 1), solved.x), 1e-8);
  EXPECT_EQ(solved.report.method, "fcg");
  EXPECT_LE(solved.report.iterations, 20);
}

TEST(Callbacks, MayReduceDuringAReductionOfPipelinedCgLong) {
  const Free<double> free(laplace2d(8));
  const auto matrix = distribute<double>(free.a);
  Solver<double> jacobi(matrix, Options().set("precond", "jacobi"));
  const Callback<double> nested{[&](const double* x, double* y) {
    jacobi.precondition({.data = x, .rows = free.size()}, {.data = y, .rows = free.size()});
  }};
  Solver<double> solver(matrix, Options().set("method", "pipecg"), nested);
  const Column b(64, 1);
  const Solved solved = free.solve(solver, b);
  expect_converged(free.a, b, solved);
  EXPECT_EQ(solved.report.iterations,
            solve(matrix, b, options_for("pipecg", "jacobi")).report.iterations);
}

TEST(Callbacks, AnExceptionOnOneRankReachesAllRanks) {
  const Free<double> free(tridiagonal(12, -1, 64, -1));
  int calls_left = -1;
  const Callback<double> identity{[&](const double* x, double* y) {
    if (calls_left-- == 0 && comm().rank() == comm().size() - 1)
      throw std::runtime_error("no more");
    std::copy_n(x, free.size(), y);
  }};
  for (const char* method : {"cg", "pipecg", "gmres"}) {
    Solver<double> solver(distribute<double>(free.a), Options().set("method", method), identity);
    for (const int calls : {0, 1, 2}) {
      calls_left = calls;
      EXPECT_CONTAINS(shared_error_of([&] { return free.solve(solver, free.a.row_sums()); }),
                      "callback: the preconditioner failed: no more");
    }
    calls_left = -1;
    expect_converged(free.a, free.a.row_sums(), free.solve(solver, free.a.row_sums()));
  }
}

TEST(Callbacks, RefuseANullOperatorOrOptionsThatNeedAMatrix) {
  const Free<double> free(tridiagonal(12, -1, 64, -1));
  const auto refusal = [&](const Callback<double>& product, const Options& options) {
    return shared_error_of(
        [&] { return Solver<double>(context(), free.size(), product, options); });
  };
  EXPECT_CONTAINS(refusal(comm().rank() == 0 ? Callback<double>() : free.product(), {}),
                  "the operator is null");
  EXPECT_CONTAINS(refusal(free.product(), Options().set("precond", "amg")),
                  "cannot have the precond amg");
  EXPECT_CONTAINS(refusal(free.product(), Options().set("method", "lsqr")), "not lsqr");
}

TEST(Callbacks, RefuseAReentrantSolve) {
  const Free<double> free(tridiagonal(12, -1, 64, -1));
  Solver<double> solver(context(), free.size(), free.product());
  solver.set_monitor([&](const Progress&) { return free.solve(solver, Column(12, 1)).x.empty(); });
  EXPECT_CONTAINS(shared_error_of([&] { return free.solve(solver, Column(12, 1)); }),
                  "called from its own callback");
}

}  // namespace
}  // namespace strake::test
