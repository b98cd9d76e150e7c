#include "dist/partition/scotch.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

template <class T>
Solved solve_saving(const Matrix<T>& matrix, const std::vector<Column>& b, const Options& options,
                    const std::string& path) {
  Solver<T> solver(matrix, options);
  solver.set_checkpoint(path);
  auto x = Vectors<T>::zeros(matrix, std::ssize(b), Along::columns);
  const Report report = solver.solve(distribute(matrix, b), x);
  return {report, gather(x, std::ssize(b) - 1)};
}

template <class T>
class KernelCheckpoints : public testing::Test {};
TYPED_TEST_SUITE(KernelCheckpoints, PublicScalars);

TYPED_TEST(KernelCheckpoints, ResumeOnAnotherPartition) {
  using T = TypeParam;
  Random random(1, kComplexScalar<T>);
  const Reference a = random.dominant(50, false);
  const std::vector b{random.column(50), random.column(50)};
  const std::string path = scratch_path(fmt::format("resumed-{}-{}", sizeof(T), kComplexScalar<T>));
  const auto run = [&](int limit) {
    Options options = options_for("gmres", "jacobi").set("max_iterations", limit);
    if (kScotchBuilt && limit == 0) options.set("partition", "graph");
    return solve_saving(distribute<T>(a, random_partition(random, 50)), b, options, path);
  };
  const Solved first = run(2);
  EXPECT_FALSE(first.report.resumed);
  const Solved second = run(0);
  EXPECT_TRUE(second.report.resumed);
  EXPECT_EQ(second.x, first.x);
  const Solved last = run(100);
  EXPECT_EQ(to_string(last.report.status), "converged");
  EXPECT_EQ(run(0).x, last.x);
}

TEST(Checkpoints, SavingDoesNotChangeTheResultOfAnyMethodLong) {
  const Reference a = laplace2d(8);
  const auto matrix = distribute<double>(a);
  const Column b = Random(1, false).column(64);
  for (const auto& method : kMethods<double>) {
    Options options = options_for(method.name, "jacobi").set("checkpoint_interval", 0);
    if (kScotchBuilt && method.name == "cg") options.set("partition", "graph");
    const std::string path = scratch_path("often-" + std::string(method.name));
    EXPECT_EQ(solve_saving(matrix, {b}, options, path).x, solve(matrix, b, options).x)
        << method.name;
    EXPECT_TRUE(std::filesystem::exists(path));
  }
}

TEST(Checkpoints, KeepTheProgressOfCgAcrossAResidualPlateauLong) {
  const Reference a = laplace2d(40);
  const auto matrix = distribute<double>(a);
  const std::string path = scratch_path("plateau");
  const Options brief = options_for("cg", "none").set("max_iterations", 10);
  Solved solved = solve_saving(matrix, {Column(1600, 1)}, brief, path);
  EXPECT_EQ(solved.report.residual, 1);
  for (int round = 0; round < 200 && solved.report.status != Status::converged; ++round)
    solved = solve_saving(matrix, {Column(1600, 1)}, brief, path);
  expect_converged(a, Column(1600, 1), solved);
}

TEST(Checkpoints, AFailedSaveIsReportedAndTheSolveStillConverges) {
  const Reference a = tridiagonal(6, -1, 4, -1);
  const auto matrix = distribute<double>(a);
  const std::string folder = scratch_path("vanishing");
  if (comm().rank() == 0) std::filesystem::create_directory(folder);
  Solver<double> solver(matrix, options_for("cg", "none").set("checkpoint_interval", 0));
  solver.set_checkpoint(folder + "/c");
  solver.set_monitor([&](const Progress& /*now*/) {
    if (comm().rank() == 0) std::filesystem::remove_all(folder);
    return false;
  });
  auto x = Vectors<double>::zeros(matrix);
  const Report report = solver.solve(Vectors<double>::ones(matrix), x);
  expect_converged(a, Column(6, 1), {report, gather(x)});
  EXPECT_CONTAINS(report.checkpoint_error, "folder does not exist");
}

TEST(Checkpoints, ADamagedOrMismatchedFileIsRefusedAndLeftUnchanged) {
  const Reference a = tridiagonal(6, -1, 4, -1);
  const auto matrix = distribute<double>(a);
  const Column b(6, 1);
  const Options brief = options_for("cg", "none").set("max_iterations", 1);
  solve_saving(matrix, {b}, brief, scratch_path("sound"));
  const std::string sound = contents_of(scratch_path("sound"));
  const auto refusal = [&](const std::string& bytes, const auto& system,
                           const std::vector<Column>& rhs) {
    const std::string path = write_file("spoilt", bytes);
    std::string error = shared_error_of([&] { return solve_saving(system, rhs, brief, path); });
    EXPECT_EQ(contents_of(path), bytes);
    return error;
  };
  for (std::size_t place = 0; place < sound.size(); place += 3) {
    std::string flipped = sound;
    flipped[place] ^= 1;
    EXPECT_CONTAINS(refusal(flipped, matrix, {b}), "is damaged") << place;
    EXPECT_CONTAINS(refusal(sound.substr(0, place), matrix, {b}),
                    place > 0 ? "is damaged" : "is empty");
  }
  EXPECT_CONTAINS(refusal(sound + "x", matrix, {b}), "wrong length");
  EXPECT_CONTAINS(refusal(sound, distribute<double>(a.scaled(2)), {b}), "another system");
  EXPECT_CONTAINS(refusal(sound, matrix, {scaled(b, 1.001L)}), "another system");
  EXPECT_CONTAINS(refusal(sound, matrix, {b, b}), "with 6 x 1 unknowns");
  EXPECT_CONTAINS(refusal(sound, distribute<float>(a), {b}), "another scalar type");
}

TEST(Checkpoints, APathInAMissingFolderIsRefused) {
  const auto matrix = distribute<double>(tridiagonal(6, -1, 4, -1));
  const Column b(6, 1);
  const Options brief = options_for("cg", "none").set("max_iterations", 1);
  EXPECT_CONTAINS(shared_error_of([&] { return solve_saving(matrix, {b}, brief, "/no/folder/c"); }),
                  "folder does not exist");
}

}  // namespace
}  // namespace strake::test
