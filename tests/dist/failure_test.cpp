// Tests that every failure reaches every rank, and that the next call works.
#include "dist/direct/mumps.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

class Failure : public testing::Test {
 protected:
  void TearDown() override {
    device().set_budget(std::numeric_limits<std::size_t>::max());
    expect_converged(
        small, small.row_sums(),
        solve(distribute<double>(small), small.row_sums(), options_for("cg", "jacobi")));
    EXPECT_EQ(device().counters().live_bytes, live_bytes);
  }

  /// The rank that fails is the third, or the last if there are fewer.
  int culprit = std::min(2, comm().size() - 1);
  bool is_culprit = comm().rank() == culprit;
  Reference small = tridiagonal(8, -1, 64, -1);
  std::size_t live_bytes = device().counters().live_bytes;
};

TEST_F(Failure, InvalidRowsOnOneRankAreRefusedWithTheRow) {
  const Partition rows = Partition::even(256, comm().size());
  const std::string row = fmt::format("row {}", rows.first(culprit) + 2);
  const auto error_after = [&](const auto& spoil) {
    Rows<double> own(laplace2d(16), rows.first(comm().rank()), rows.end(comm().rank()));
    if (is_culprit) spoil(own, own.offsets[1]);
    return shared_error_of(
        [&] { return Matrix<double>(context(), 256, own.offsets, own.columns, own.values); });
  };
  const std::string nan = error_after([](auto& own, Count at) { own.values[at] = std::nan(""); });
  EXPECT_CONTAINS(nan, "invalid_input: nan: the entry in " + row + ", column");
  EXPECT_EQ(nan.ends_with(fmt::format("(on rank {})", culprit)), comm().size() > 1);
  EXPECT_CONTAINS(error_after([](auto& own, Count at) { own.columns[at] = 256; }),
                  row + ", column 257 lies outside");
  EXPECT_CONTAINS(error_after([](auto& own, Count at) { own.columns[at] = -1; }),
                  row + ", column 0 lies outside");
  EXPECT_CONTAINS(error_after([](auto& own, Count /*at*/) { own.offsets[2] = 0; }),
                  "the offsets of " + row + " fall");
  EXPECT_CONTAINS(error_after([](auto& own, Count /*at*/) { own.offsets[2] = 1 << 20; }),
                  fmt::format("the offsets of row {} fall", rows.first(culprit) + 3));
  EXPECT_CONTAINS(error_after([](auto& own, Count /*at*/) { own.values.pop_back(); }),
                  "column indices, but");
}

TEST_F(Failure, InvalidValuesForVectorsAreRefused) {
  const auto matrix = distribute<double>(small);
  Column spoilt(8, 1);
  spoilt[6] = std::numeric_limits<long double>::infinity();
  EXPECT_CONTAINS(shared_error_of([&] { return distribute(matrix, {spoilt}); }),
                  "row 7 of the vectors");
  const std::vector<double> values(matrix.local_rows() + (is_culprit ? 1 : 0));
  EXPECT_CONTAINS(shared_error_of([&] { return Vectors<double>::from_host(matrix, values); }),
                  "values were given");
}

TEST_F(Failure, AnUnsuitableRightHandSideIsRefused) {
  const auto matrix = distribute<double>(small);
  Solver<double> solver(matrix);
  auto x = Vectors<double>::zeros(matrix);
  const auto refusal = [&](const Vectors<double>& b) {
    return shared_error_of([&] { return solver.solve(b, x); });
  };
  EXPECT_CONTAINS(refusal(x), "must not be the same");
  EXPECT_CONTAINS(refusal(Vectors<double>::zeros(matrix, 2)), "has 2 column(s)");
  EXPECT_CONTAINS(refusal(Vectors<double>::ones(distribute<double>(laplace2d(2)))), "distributed");
  EXPECT_CONTAINS(refusal(distribute(matrix, {Column(8, 1e308)})), "overflows");
}

TEST_F(Failure, NanOrInfinityInACallersArraysIsRefusedWithTheRow) {
  const auto matrix = distribute<double>(small);
  Solver<double> solver(matrix);
  const Count rows = matrix.local_rows();
  const auto own = [&](long double sixth) {
    Column whole(8);
    whole[5] = sixth;
    return rounded<double>(part_of(whole, matrix.first_row(), rows));
  };
  const auto refusal = [&](const std::vector<double>& b, std::vector<double> x) {
    return shared_error_of([&] {
      return solver.solve({.data = b.data(), .rows = rows}, {.data = x.data(), .rows = rows});
    });
  };
  EXPECT_CONTAINS(refusal(own(NAN), own(0)), "invalid_input: row 6 of the right-hand side is NaN");
  EXPECT_CONTAINS(refusal(own(0), own(INFINITY)), "row 6 of the initial guess is infinite");
  EXPECT_CONTAINS(shared_error_of([&] {
                    return Vectors<double>::copy_of(matrix, {own(NAN).data(), Memory::host, rows});
                  }),
                  "row 6 of the vectors is NaN");
}

TEST_F(Failure, AMonitorCannotCorruptItsOwnSolver) {
  auto matrix = distribute<double>(small);
  std::optional<Solver<double>> solver(std::in_place, matrix, options_for("cg", "none"));
  const auto b = Vectors<double>::ones(matrix);
  auto x = Vectors<double>::zeros(matrix);
  const auto error_with = [&](const std::function<void()>& misuse) {
    solver->set_monitor([&](const Progress&) { return misuse(), false; });
    x = Vectors<double>::zeros(matrix);
    return shared_error_of([&] { return solver->solve(b, x); });
  };
  EXPECT_CONTAINS(error_with([&] {
                    if (is_culprit) static_cast<void>(solver->solve(b, x));
                  }),
                  "from its own callback");
  EXPECT_CONTAINS(error_with([&] {
                    if (is_culprit) matrix.set_values(matrix);
                  }),
                  "a callback of its own solver");
  int calls = 0;
  EXPECT_EQ(error_with([&] { solver->set_monitor({}), ++calls; }), "no error");
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(error_with([&] { solver.reset(); }), "no error");
  EXPECT_LE(small.residual(Column(8, 1), gather(x)), 1e-8);
}

TEST_F(Failure, MismatchedCollectiveCallsAreDetected) {
  if (comm().size() == 1) GTEST_SKIP() << "one rank agrees with itself";
  const auto matrix = distribute<double>(small);
  EXPECT_CONTAINS(
      shared_error_of([&] { return Vectors<double>::zeros(matrix, is_culprit ? 0 : 2); }),
      "disagree on the number of columns");
  const std::vector<std::function<void()>> calls{
      [&] { static_cast<void>(matrix.info()); },
      [&] { transpose(matrix); },
      [&] { triangle(matrix, Triangle::lower); },
      [&] { triangle(matrix, Triangle::upper); },
      [&] { Vectors<double>::row_sums(matrix); },
      [&] { static_cast<void>(TriangularSolver<double>(matrix)); },
      [&] { static_cast<void>(Input(context(), "laplace2d:3")); }};
  for (std::size_t c = 1; c < calls.size(); ++c) {
    EXPECT_CONTAINS(shared_error_of([&] { return calls[is_culprit ? c - 1 : c](), 0; }),
                    "disagree on the call");
  }
  EXPECT_EQ(matrix.info().rows, 8);
}

TEST_F(Failure, GmresRefusesARectangularMatrix) {
  EXPECT_CONTAINS(shared_error_of([] {
                    return Solver<double>(distribute<double>(Reference(3, 2)),
                                          Options().set("method", "gmres"));
                  }),
                  "3 x 2");
}

TEST_F(Failure, ADeviceOtherThanTheContextsIsRefused) {
  const auto matrix = distribute<double>(small);
  const Options elsewhere = Options().set("device", context().device() == "cpu" ? "cuda" : "cpu");
  EXPECT_CONTAINS(shared_error_of([&] { return Solver<double>(matrix, elsewhere); }),
                  "context has");
}

TEST_F(Failure, OptionsThatDifferBetweenRanksAreRefused) {
  const auto matrix = distribute<double>(small);
  EXPECT_CONTAINS(shared_error_of([&] {
                    return Solver<double>(matrix, Options().set("rtol", is_culprit ? 1 : 0.5));
                  }),
                  comm().size() > 1 ? "disagree on the options" : "no error");
}

TEST_F(Failure, AProblemPastTheMemoryLimitIsRefused) {
  const Context limited(MPI_COMM_WORLD, context_options().set("memory_limit", "200K"));
  EXPECT_CONTAINS(shared_error_of([&] { return Matrix<double>(Input(limited, "poisson7:40")); }),
                  "out_of_memory");
  expect_converged(
      small, small.row_sums(),
      solve(distribute<double>(small, limited), small.row_sums(), options_for("cg", "none")));
}

TEST_F(Failure, EveryFailedAllocationOnOneRankReachesAllRanksLong) {
  int failures = 0;
  for (std::size_t budget = 0; budget < 100'000; budget += 24) {
    if (is_culprit) device().set_budget(live_bytes + budget);
    const std::string error = shared_error_of([&] {
      const Matrix<double> matrix(Input(context(), "laplace2d:6"));
      auto x = Vectors<double>::zeros(matrix);
      return Solver<double>(matrix, Options().set("max_iterations", 1))
          .solve(Vectors<double>::row_sums(matrix), x);
    });
    if (error == "no error") break;
    EXPECT_CONTAINS(error, "out_of_memory");
    ++failures;
  }
  EXPECT_GT(failures, 20);
  EXPECT_LT(failures, 1000);
}

TEST_F(Failure, AFailedAllocationAnywhereInATreeReachesAllRanksLong) {
  const std::string exact = kMumpsBuilt ? "direct" : "dense";
  Reference a = laplace2d(6);
  a.at(7, 8) = -0.5;
  a.rows[0] = {{0, 1}};
  const auto matrix = distribute<double>(a);
  for (const Options& tree :
       {Options().set("coarse.precond", exact).set("amg_coarse_rows", 10),
        Options().set("smoother.precond", "ilu").set("amg_coarse_rows", 10),
        Options().set("subdomain.precond", exact).set("preprocess", "match"),
        Options().set("inner.precond", "chebyshev").set("inner.max_iterations", 2)}) {
    const Options options = Options(tree).set("method", "fgmres").set("restart", 2).set("op", "t");
    int failures = 0;
    for (std::string error; error != "no error"; ++failures) {
      const std::size_t in_use = device().counters().live_bytes;
      if (is_culprit) device().set_budget(in_use + std::size_t{16} * failures * (failures + 6));
      error = shared_error_of([&] {
        auto x = Vectors<double>::zeros(matrix);
        return Solver<double>(matrix, options)
            .solve(Vectors<double>::ones(matrix), x, Options().set("max_iterations", 1));
      });
      ASSERT_TRUE(error == "no error" || error.starts_with("out_of_memory")) << error;
    }
    EXPECT_GT(failures, 20);
  }
}

TEST_F(Failure, AnExceptionInOneRanksMonitorReachesAllRanks) {
  const auto matrix = distribute<double>(small);
  Solver<double> solver(matrix, options_for("cg", "none"));
  if (is_culprit)
    solver.set_monitor([](const Progress&) -> bool { throw std::runtime_error("enough"); });
  const auto b = Vectors<double>::ones(matrix);
  auto x = Vectors<double>::zeros(matrix);
  EXPECT_CONTAINS(shared_error_of([&] { return solver.solve(b, x); }),
                  "callback: the monitor failed: enough");
  solver.set_monitor({});
  const Report report = solver.solve(b, x);
  expect_converged(small, Column(8, 1), {report, gather(x)});
}

TEST_F(Failure, AnUnwritableOutputFailsOnAllRanks) {
  const auto x = Vectors<double>::ones(distribute<double>(small));
  const std::string path = scratch_path("missing/x.mtx");
  EXPECT_CONTAINS(shared_error_of([&] { x.check_writable(path); }), "folder does not exist");
  EXPECT_CONTAINS(shared_error_of([&] { x.write(path); }), "folder does not exist");
  EXPECT_CONTAINS(shared_error_of([&] { x.write("/dev/full"); }), "io: cannot write");
}

TEST_F(Failure, AWaitOnAPeerTimesOut) {
  MpiHandle quiet;
  comm().duplicate_into(quiet);
  HostCommunicator impatient(MPI_COMM_SELF, 0.05);
  int never = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&never, 1, MPI_INT, MPI_ANY_SOURCE, 0, quiet.get(), &request);
  EXPECT_CONTAINS(error_of([&] {
                    impatient.wait({&request, 1});
                  }),
                  "communication: rank 0 waited 0.05 s");
  EXPECT_CONTAINS(error_of([&] { impatient.check_errors(); }), "communication");
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace
}  // namespace strake::test
