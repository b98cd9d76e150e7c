// Tests a solver as a simulation uses it: repeatedly, and on the caller's own arrays.
#include <malloc.h>

#include "tests/support/arrays.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

template <class T>
std::vector<T> own_rows_of(const Matrix<T>& matrix, const Column& x) {
  return rounded<T>(part_of(x, matrix.first_row(), matrix.local_rows()));
}

void set_values(Matrix<double>& matrix, const Reference& a) {
  matrix.set_values(
      Rows<double>(a, matrix.first_row(), matrix.first_row() + matrix.local_rows()).values);
}

Solved solve_and_gather(Solver<double>& solver, const Matrix<double>& matrix, const Column& b) {
  const std::vector<double> rhs = own_rows_of(matrix, b);
  std::vector<double> x(rhs.size());
  const Report report = solver.solve({.data = rhs.data(), .rows = matrix.local_rows()},
                                     {.data = x.data(), .rows = matrix.local_rows()});
  return {report, gather(exact(x))};
}

template <class T>
class KernelLibrary : public testing::Test {};
TYPED_TEST_SUITE(KernelLibrary, PublicScalars);

TYPED_TEST(KernelLibrary, SolvesOnStridedArraysInEitherMemory) {
  using T = TypeParam;
  Random random(1, kComplexScalar<T>);
  const Reference a = random.dominant(30, false);
  const auto matrix = distribute<T>(a, random_partition(random, 30));
  const Count rows = matrix.local_rows();
  const std::array b{random.column(30), random.column(30)};
  Solver<T> solver(matrix, options_for("auto", "auto"));
  for (const Memory memory : {Memory::host, Memory::device}) {
    // b is row-major and x is column-major with a gap, or the other way round.
    const std::array<Count, 2> by_row{1, 3};
    const std::array<Count, 2> by_column{rows + 1, 1};
    const auto [b_leading, b_stride] = memory == Memory::host ? by_row : by_column;
    const auto [x_leading, x_stride] = memory == Memory::host ? by_column : by_row;
    std::vector<T> rhs(3 * rows + 3);
    std::vector<T> guess(3 * rows + 3, T(7));
    for (Count k = 0; k < 2 * rows; ++k)
      rhs[k % rows * b_stride + k / rows * b_leading] = own_rows_of(matrix, b[k / rows])[k % rows];
    Placed x(guess, memory);
    const Report report =
        solver.solve({Placed(rhs, memory).data(), memory, rows, 2, b_leading, b_stride},
                     {x.data(), memory, rows, 2, x_leading, x_stride});
    EXPECT_EQ(to_string(report.status), "converged");
    std::vector<T> found = x.to_host();
    for (Count j = 0; j < 2; ++j) {
      Column own;
      for (Count i = 0; i < rows; ++i)
        own.push_back(exact(std::exchange(found[i * x_stride + j * x_leading], T(7))));
      EXPECT_LE(a.residual(b[j], gather(own)), kIsSingle<Native<T>> ? 1e-4 : 1e-8);
    }
    EXPECT_EQ(found, guess);
  }
}

TYPED_TEST(KernelLibrary, ARepeatedSolveNeitherAllocatesNorRecords) {
  const auto matrix = distribute<TypeParam>(laplace2d(20));
  const Count rows = matrix.local_rows();
  Solver<TypeParam> solver(matrix, options_for("auto", "amg").set("rtol", 1e-2));
  Placed b(std::vector<TypeParam>(rows, 1), Memory::device);
  const std::vector<TypeParam> zeros(rows);
  std::array x{Placed(zeros, Memory::device), Placed(zeros, Memory::device)};
  const auto solve_into = [&](TypeParam* place) {
    return solver.solve({b.data(), Memory::device, rows}, {place, Memory::device, rows});
  };
  EXPECT_FALSE(solve_into(x[0].data()).reused_setup);
  const DeviceCounters before = device().counters();
  const Report report = solve_into(x[1].data());
  EXPECT_TRUE(report.reused_setup);
  EXPECT_GT(report.iterations, 0);
  EXPECT_EQ(device().counters().allocations, before.allocations);
  EXPECT_EQ(device().counters().recordings, before.recordings);
  EXPECT_EQ(x[0].to_host(), x[1].to_host());
}

TEST(Library, EverySolverConvergesAfterNewValuesLong) {
  Random random(2, false);
  const Reference a = random.dominant(40, true);
  Reference later = a;
  for (Count i = 0; i < 40; ++i) later.at(i, i) *= 1 + i % 3;
  const Column b = random.column(40);
  const auto follow = [&](const Options& options, bool /*needs_hermitian*/) {
    for (const bool keeps : {false, true}) {
      auto matrix = distribute<double>(a);
      Solver<double> solver(matrix, options);
      solver.keep_preconditioner(keeps);
      set_values(matrix, later);
      expect_converged(later, b, solve_and_gather(solver, matrix, b));
    }
  };
  for_each_solver([&](Options options, bool needs_hermitian) {
    follow(options.set("overlap", 0), needs_hermitian);
  });
  follow(options_for("gmres", "ilut").set("preprocess", "match"), false);
}

TEST(Library, KeepsThePreconditionerOnlyWhileAskedLong) {
  Reference a(30, 30);
  Reference later(30, 30);
  for (Count i = 0; i < 30; ++i) {
    a.at(i, i) = 1;
    later.at(i, i) = 1 + i % 3;
  }
  auto matrix = distribute<double>(a);
  Solver<double> solver(matrix, options_for("cg", "jacobi"));
  set_values(matrix, later);
  solver.keep_preconditioner(true);
  EXPECT_EQ(solve_and_gather(solver, matrix, Column(30, 1)).report.iterations, 3);
  solver.keep_preconditioner(false);
  EXPECT_EQ(solve_and_gather(solver, matrix, Column(30, 1)).report.iterations, 1);
}

TEST(Library, ChoosesAnotherMethodWhenNewValuesBreakSymmetryLong) {
  auto matrix = distribute<double>(tridiagonal(60, -1, 3, -1));
  Solver<double> solver(matrix);
  EXPECT_EQ(solve_and_gather(solver, matrix, Column(60, 1)).report.method, "cg");
  const Reference later = tridiagonal(60, -3, 3.5, 2);
  set_values(matrix, later);
  const Solved solved = solve_and_gather(solver, matrix, later.row_sums());
  expect_converged(later, later.row_sums(), solved);
  EXPECT_EQ(solved.report.attempts.at(0).method, "cg");
  EXPECT_EQ(solved.report.attempts.at(1).method, "bicgstab");
}

TEST(Library, MemoryStaysFlatOverAThousandStepsLong) {
  const Reference a = laplace2d(20);
  auto matrix = distribute<double>(a);
  Solver<double> solver(matrix, Options().set("precond", "amg"));
  std::array<std::size_t, 2> host{};
  std::array<std::size_t, 2> on_device{};
  for (int step = 0; step < 1000; ++step) {
    set_values(matrix, a.scaled(1 + step % 7));
    solver.keep_preconditioner(step % 10 != 9);
    ASSERT_EQ(solve_and_gather(solver, matrix, Column(400, 1)).report.status, Status::converged);
    host[step < 100 ? 0 : 1] = mallinfo2().uordblks;
    on_device[step < 100 ? 0 : 1] = device().counters().live_bytes;
  }
  EXPECT_EQ(on_device[1], on_device[0]);
  EXPECT_LE(host[1], host[0] + 200'000);  // MPI's own lists grow a little.
}

TEST(Library, AProfileReportsItsPhasesAndLeavesSolvesRepeatableLong) {
  const Reference a = laplace2d(30);
  const auto matrix = distribute<double>(a);
  for_each_solver([&](Options options, bool /*needs_hermitian*/) {
    if (options.get("method") != "gmres") return;
    Solver<double> solver(matrix, options.set("profile", "true").set("max_iterations", 5));
    const Solved first = solve_and_gather(solver, matrix, a.row_sums());
    EXPECT_EQ(solve_and_gather(solver, matrix, a.row_sums()).x, first.x);
    const std::vector<Report::Phase>& phases = first.report.profile;
    const auto product = std::ranges::find(phases, "product", &Report::Phase::name);
    ASSERT_NE(product, phases.end());
    EXPECT_EQ(product->bytes, first.report.iterations * 8 * (a.entries() + 2 * a.size()));
    EXPECT_EQ(
        std::ranges::count_if(phases, [](const auto& it) { return it.name.starts_with("cycle"); }),
        first.report.multigrid.levels.size());
  });
}

TEST(Library, AMonitorOnOneRankStopsAllRanks) {
  const Reference a = laplace2d(16);
  const auto matrix = distribute<double>(a);
  Solver<double> solver(matrix, Options().set("batch", 1));
  if (comm().rank() == comm().size() - 1)
    solver.set_monitor([](const Progress& now) { return now.iteration >= 3; });
  const Solved solved = solve_and_gather(solver, matrix, a.row_sums());
  EXPECT_EQ(to_string(solved.report.status), "interrupted");
  EXPECT_EQ(solved.report.iterations, 3);
  EXPECT_NEAR(solved.report.residual, a.residual(a.row_sums(), solved.x), 1e-14);
}

/// Applies a preconditioner of `a` to r in place, and returns the result.
Column preconditioned_by(const Reference& a, const char* precond, const Column& r) {
  const auto matrix = distribute<double>(a);
  Solver<double> solver(matrix, options_for("auto", precond));
  std::vector<double> z = own_rows_of(matrix, r);
  const DenseView<double> view{.data = z.data(), .rows = matrix.local_rows()};
  solver.precondition(view, view);
  return gather(exact(z));
}

TEST(Library, AppliesTheIdentityAndJacobiExactly) {
  const Reference a = laplace2d(24);
  const Column r = Random(1, false).column(576);
  EXPECT_EQ(preconditioned_by(a, "none", r), r);
  EXPECT_EQ(preconditioned_by(a, "jacobi", r), scaled(r, 0.25));
}

TEST(Library, AppliesAMultigridCycleAtAnyScale) {
  const Reference a = laplace2d(24);
  const Column r = Random(1, false).column(576);
  EXPECT_EQ(preconditioned_by(a, "amg", Column(576)), Column(576));
  const Column z = preconditioned_by(a, "amg", r);
  EXPECT_LT(a.residual(r, z), 0.5);
  EXPECT_EQ(preconditioned_by(a, "amg", scaled(r, 0x1p-300L)), scaled(z, 0x1p-300L));
}

TEST(Library, RanksThatDisagreeGetTheSameErrorAndRecover) {
  const Reference a = tridiagonal(12, -1, 64, -1);
  auto matrix = distribute<double>(a);
  Solver<double> solver(matrix, options_for("cg", "jacobi"));
  std::vector<double> x(40);
  const bool is_odd = comm().rank() == comm().size() - 1;
  const auto refusal = [&](Count more_rows, Count columns, double* data) {
    const DenseView<double> usual{.data = x.data(), .rows = matrix.local_rows()};
    const DenseView<double> odd{data, Memory::host, usual.rows + more_rows, columns};
    return shared_error_of(
        [&] { return solver.solve(is_odd ? odd : usual, is_odd ? odd : usual); });
  };
  EXPECT_CONTAINS(refusal(1, 1, x.data()), "rows, but this rank's part of it has");
  EXPECT_CONTAINS(refusal(0, 1, nullptr), "b is a null pointer");
  if (comm().size() > 1) {
    EXPECT_CONTAINS(refusal(0, 2, x.data()), "disagree on the number of right-hand sides");
    solver.keep_preconditioner(is_odd);
    EXPECT_CONTAINS(refusal(0, 1, x.data()), "disagree on the call");
    solver.keep_preconditioner(false);
    EXPECT_CONTAINS(shared_error_of([&] {
                      if (is_odd) return set_values(matrix, a);
                      solve_and_gather(solver, matrix, a.row_sums());
                    }),
                    "disagree on the call: setting values against the first rank's a solve");
  }
  expect_converged(a, a.row_sums(), solve_and_gather(solver, matrix, a.row_sums()));
}

TEST(Library, DoesNotInterfereWithTheCallersMessagesOrOtherSolvers) {
  const int rank = comm().rank();
  int received = -1;
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests.data());
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  const Context own(half, context_options());
  MPI_Comm_free(&half);
  const std::array systems{tridiagonal(20 + rank % 2, -1, 64, -1), tridiagonal(9, 1, 64, -1)};
  const std::array matrices{distribute<double>(systems[0], own), distribute<double>(systems[1])};
  std::array solvers{Solver<double>(matrices[0], options_for("cg", "jacobi")),
                     Solver<double>(matrices[1], options_for("gmres", "jacobi"))};
  for (const int which : {0, 1, 0}) {
    const Column b = systems[which].row_sums();
    auto x = Vectors<double>::zeros(matrices[which]);
    const Report report = solvers[which].solve(distribute(matrices[which], {b}), x);
    expect_converged(systems[which], b, {report, gather(x)});
  }
  MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % comm().size(), 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  EXPECT_EQ((received + 1) % comm().size(), rank);
}

}  // namespace
}  // namespace strake::test
