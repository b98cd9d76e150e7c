// Tests that set-ups can be stopped, and that a busy rank is told from a lost one. The work that is
// stopped here would never end, so no test races with it.
#include <future>
#include <thread>

#include "dist/direct/block_cyclic.hpp"
#include "dist/partition/scotch.hpp"
#include "dist/runtime/long_call.hpp"
#include "dist/runtime/set_up_watch.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

void pause(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

void work_for(double seconds) {
  for (const Stopwatch clock; clock.seconds() < seconds; pause(0.001)) check_for_stop();
}

constexpr double kForEver = 1e9;

bool is_first() { return comm().rank() == 0; }
bool is_last() { return comm().rank() == comm().size() - 1; }

/// The other ranks wait for it.
void first_rank_works_for_ever() {
  if (is_first()) work_for(kForEver);
  comm().check_errors();
}

std::string outcome_of(const Watched& watched) {
  if (!watched.stop) return "done";
  return std::string(to_string(watched.stop->status)) + ": " + watched.stop->message;
}

TEST(SetUpWatch, AWaitingRankStopsABusyOne) {
  EXPECT_EQ(outcome_of(run_watched(comm(), {.is_cancelled = is_last}, first_rank_works_for_ever)),
            "interrupted: the set-up was stopped");
}

TEST(SetUpWatch, ABusyRankStopsOtherBusyOnes) {
  const auto set_up = [] { work_for(kForEver); };
  EXPECT_CONTAINS(outcome_of(run_watched(comm(), {.is_cancelled = is_first}, set_up)),
                  "interrupted");
}

TEST(SetUpWatch, TheLimitCountsEarlierTime) {
  const SetUpLimits limits{.seconds = 1e6, .spent_seconds = 1e6};
  EXPECT_EQ(outcome_of(run_watched(comm(), limits, first_rank_works_for_ever)),
            "time_limit: the time limit of 1000000 s was reached in the set-up");
}

TEST(SetUpWatch, WorkWithNoCheckOfItsOwnStopsAtACollectiveCall) {
  const auto set_up = [] {
    for (;;) comm().check_errors();
  };
  EXPECT_CONTAINS(outcome_of(run_watched(comm(), {.is_cancelled = is_last}, set_up)),
                  "interrupted");
}

TEST(SetUpWatch, AFailureOfTheStopCheckReachesAllRanks) {
  const SetUpLimits limits{.is_cancelled = [] {
    if (is_last()) fail(ErrorCode::io, "no terminal");
    return false;
  }};
  EXPECT_CONTAINS(
      shared_error_of([&] { return run_watched(comm(), limits, first_rank_works_for_ever); }),
      "io: no terminal");
}

TEST(SetUpWatch, AFailureIsNoStop) {
  const auto set_up = [] {
    if (is_last()) fail(ErrorCode::out_of_memory, "too large");
    comm().check_errors();
  };
  EXPECT_CONTAINS(shared_error_of([&] { return run_watched(comm(), {.seconds = 1e6}, set_up); }),
                  "out_of_memory: too large");
}

class ImpatientRanks : public testing::Test {
 protected:
  static constexpr double kTimeout = 2;

  void SetUp() override {
    if (comm().size() == 1) GTEST_SKIP() << "one rank has no peer";
    comm().check_errors();
    ranks = std::make_unique<HostCommunicator>(MPI_COMM_WORLD, kTimeout);
  }

  std::unique_ptr<HostCommunicator> ranks;
};

TEST_F(ImpatientRanks, WaitForABusyOneLong) {
  const auto set_up = [&] {
    if (is_first()) work_for(1.25 * kTimeout);
    ranks->check_errors();
  };
  EXPECT_EQ(outcome_of(run_watched(*ranks, {}, set_up)), "done");
}

TEST_F(ImpatientRanks, NoticeAFrozenOneWhileTheyAreBusyLong) {
  const auto set_up = [] { work_for(kForEver); };
  // The last rank takes no part, and keeps its communicator from being freed as the others do.
  const std::string error = error_of(
      [&] { is_last() ? ranks->check_deadline(kForEver) : void(run_watched(*ranks, {}, set_up)); });
  EXPECT_CONTAINS(error, "lost or stuck");
  comm().check_errors();
}

/// A library whose calls end only when the test lets them.
class LongCalls : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (GetParam() && level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "MPI takes only one thread";
  }
  void TearDown() override {
    release.set_value();
    while (has_abandoned_call()) pause(0.001);
  }

  /// A collective call is made by all ranks, and a local one by the first.
  static Watched call(const SetUpLimits& limits, double seconds, std::function<void()> body) {
    return run_watched(comm(), limits, [&] {
      if (takes_part()) run_long_call(runtime(), {"the library", seconds, GetParam()}, body);
      comm().check_errors();
    });
  }
  static bool takes_part() { return GetParam() || is_first(); }

  /// The call is cancelled once it has begun.
  Watched abandon_a_call() {
    const auto has_begun = std::make_shared<std::atomic<bool>>(false);
    return call({.is_cancelled = [&] { return is_first() && *has_begun; }}, 1,
                [has_begun, end = released] {
                  *has_begun = true;
                  end.wait();
                });
  }

  std::promise<void> release;
  std::shared_future<void> released = release.get_future().share();
};

TEST_P(LongCalls, AreAbandonedOnAStop) {
  EXPECT_CONTAINS(outcome_of(abandon_a_call()), "interrupted");
  EXPECT_EQ(has_abandoned_call(), takes_part());
}

TEST_P(LongCalls, DoNotBeginBesideAnAbandonedOne) {
  abandon_a_call();
  bool has_run = false;
  EXPECT_CONTAINS(outcome_of(call({.seconds = 0}, 0, [&] { has_run = true; })), "time_limit");
  EXPECT_FALSE(has_run);
}

TEST_P(LongCalls, AreCleanedUpOnlyOnceTheyHaveEnded) {
  abandon_a_call();
  std::atomic<bool> is_clean = false;
  after_abandoned_call("the library", [&] { is_clean = true; });
  EXPECT_EQ(is_clean, !takes_part());
  std::exchange(release, {}).set_value();
  bool was_clean = !takes_part();
  EXPECT_EQ(outcome_of(call({}, 0, [&] { was_clean = is_clean; })), "done");
  EXPECT_TRUE(was_clean);
}

TEST_P(LongCalls, DoNotBeginIfTheyCannotFit) {
  bool has_run = false;
  EXPECT_CONTAINS(outcome_of(call({.seconds = 1e4}, 1e5, [&] { has_run = true; })),
                  "the library would take 1e+05 s or more");
  EXPECT_FALSE(has_run);
}

TEST_P(LongCalls, PassOnWhatTheyThrow) {
  const auto body = [] { fail(ErrorCode::out_of_memory, "no room"); };
  EXPECT_CONTAINS(shared_error_of([&] { return call({.seconds = 1e6}, 1, body); }),
                  "out_of_memory: no room");
}

INSTANTIATE_TEST_SUITE_P(LocalAndCollective, LongCalls, testing::Bool());

/// Each rank makes a call that lasts until `release` is set, and cancels it once it has begun.
Watched abandon_endless_call(std::string_view library, std::promise<void>& release) {
  const auto has_begun = std::make_shared<std::atomic<bool>>(false);
  const auto body = [has_begun, end = release.get_future().share()] {
    *has_begun = true;
    end.wait();
  };
  return run_watched(comm(), {.is_cancelled = [&] { return has_begun->load(); }}, [&] {
    run_uninterruptible(library, 1, body);
    comm().check_errors();
  });
}

TEST(SetUpWatch, AbandonsACallThatCodeWithNoRuntimeMakes) {
  std::promise<void> release;
  const Watched watched = abandon_endless_call("another library", release);
  release.set_value();
  EXPECT_CONTAINS(outcome_of(watched), "interrupted");
  while (has_abandoned_call()) pause(0.001);
}

TEST(ShortCalls, GetNoThread) {
  std::thread::id thread;
  run_watched(comm(), {.seconds = 1e6}, [&] {
    run_long_call(runtime(), {"the library", 1e-3}, [&] { thread = std::this_thread::get_id(); });
  });
  EXPECT_EQ(thread, std::this_thread::get_id());
}

/// The set-up probes the caller's preconditioner, whose first call lasts until a look is due.
class SlowSetUp : public testing::Test {
 protected:
  LinearSystem<double> system() {
    const auto identity = [this](const double* from, double* to) {
      if (std::exchange(is_slow, false)) pause(2 * kSecondsBetweenLooks);
      std::copy_n(from, matrix.local_rows(), to);
    };
    return {.matrix = &matrix, .preconditioner = {identity}};
  }
  Solved solve_with(Solver<double>& solver, const Options& overrides = {}) {
    auto x = distribute(matrix, {guess});
    const Report report = solver.solve(distribute(matrix, {b}), x, overrides);
    return {report, gather(x)};
  }

  const Reference a = laplace2d(5);
  const Column b = a.row_sums();
  const Column guess = Column(a.size(), 0.5);
  const Matrix<double> matrix = distribute<double>(a);
  bool is_slow = true;
};

TEST_F(SlowSetUp, EndsAtTheLimitWithTheGuessAndItsResidual) {
  Solver<double> solver(system(), Options().set("time_limit", 0.01), DeferSetUp{});
  const Solved stopped = solve_with(solver);
  EXPECT_EQ(stopped.report.message, "the time limit of 0.01 s was reached in the set-up");
  EXPECT_EQ(stopped.report.status, Status::time_limit);
  EXPECT_EQ(stopped.x, guess);
  EXPECT_NEAR(stopped.report.residual, 0.5, 1e-14);
}

TEST_F(SlowSetUp, OfTheConstructorCountsAgainstTheFirstSolve) {
  Solver<double> solver(system(), Options().set("time_limit", 0.15));
  EXPECT_EQ(solve_with(solver).report.status, Status::time_limit);
}

TEST_F(SlowSetUp, IsMadeAfreshAfterAStop) {
  Solver<double> solver(system(), Options().set("time_limit", 0.01));
  expect_converged(a, b, solve_with(solver, Options().set("time_limit", "none")));
}

TEST_F(SlowSetUp, IsStoppedByAMonitorOnOneRank) {
  if (comm().size() > 1) GTEST_SKIP() << "several ranks need a stop check";
  Solver<double> solver(system(), {}, DeferSetUp{});
  solver.set_monitor([](const Progress& /*now*/) { return is_last(); });
  EXPECT_EQ(solver.set_up(), Status::interrupted);
}

TEST_F(SlowSetUp, SparesTheMonitorIfThereIsAStopCheck) {
  Solver<double> solver(system(), {}, DeferSetUp{});
  solver.set_monitor([](const Progress& /*now*/) { return true; });
  solver.set_stop_check([] { return false; });
  EXPECT_EQ(solver.set_up(), std::nullopt);
}

TEST_F(SlowSetUp, LeavesACheckpointFromWhichTheNextSolveResumes) {
  Solver<double> solver(system(), {}, DeferSetUp{});
  solver.set_checkpoint(scratch_path("stopped.checkpoint"));
  solver.set_stop_check(is_last);
  EXPECT_EQ(solve_with(solver).report.status, Status::interrupted);
  solver.set_stop_check({});
  const Solved resumed = solve_with(solver);
  EXPECT_TRUE(resumed.report.resumed);
  expect_converged(a, b, resumed);
}

class DenseSetUp : public testing::Test {
 protected:
  void SetUp() override {
    if (comm().size() > 1 && !kScalapackBuilt) GTEST_SKIP() << "there is no ScaLAPACK";
  }
  static bool is_on_gpu() { return comm().size() == 1 && device().backend() == Backend::cuda; }

  Options options = Options().set("method", "dense");
};

/// This set-up would end before it first looks at the clock.
TEST_F(DenseSetUp, IsRefusedIfItCannotFitInTheTimeLeft) {
  const Matrix<double> matrix = distribute<double>(laplace2d(5));
  Solver<double> solver({.matrix = &matrix}, options.set("time_limit", 1e-9), DeferSetUp{});
  EXPECT_EQ(solver.set_up(), Status::time_limit);
}

/// The factorisation cannot end before the stop, since its library is busy with an abandoned call.
TEST_F(DenseSetUp, IsALongCallThatIsMadeAfreshAfterAStop) {
  const bool has_peers = comm().size() > 1;
  // One rank makes a long call only for a large matrix.
  const Reference a = laplace2d(has_peers ? 10 : is_on_gpu() ? 88 : 43);
  const Matrix<double> matrix = distribute<double>(a);
  Solver<double> solver({.matrix = &matrix}, options, DeferSetUp{});

  std::promise<void> release;
  const std::string_view library = has_peers ? "ScaLAPACK" : is_on_gpu() ? "cuSOLVER" : "LAPACK";
  abandon_endless_call(library, release);
  solver.set_stop_check(is_last);
  EXPECT_EQ(solver.set_up(), Status::interrupted);
  release.set_value();

  solver.set_stop_check([] { return false; });
  auto x = Vectors<double>::zeros(matrix);
  const Report report = solver.solve(distribute(matrix, {a.row_sums()}), x);
  expect_converged(a, a.row_sums(), {report, gather(x)});
}

TEST(DeferredSetUp, MakesTheGraphPartitionInTheFirstSolve) {
  if (comm().size() == 1 || !kScotchBuilt) GTEST_SKIP() << "there is no partition to make";
  const Reference a = laplace2d(8);
  const Matrix<double> matrix = distribute<double>(a);
  Solver<double> solver({.matrix = &matrix}, Options().set("partition", "graph"), DeferSetUp{});
  auto x = Vectors<double>::zeros(matrix);
  const Report report = solver.solve(distribute(matrix, {a.row_sums()}), x);
  EXPECT_EQ(report.options.get("partition"), "graph");
  expect_converged(a, a.row_sums(), {report, gather(x)});
}

}  // namespace
}  // namespace strake::test
