// Tests solves with several right-hand sides.
#include "core/krylov/driver.hpp"
#include "dist/matrix/dist_product.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/support/meshes.hpp"
#include "tests/support/solving.hpp"

namespace strake::test {
namespace {

/// Expects each column to match its own separate solve, to within `likeness`.
template <class T>
void expect_as_alone(const Reference& a, const Matrix<T>& matrix, const std::vector<Column>& b,
                     const Options& options, double likeness) {
  const double rtol = kUnit<T> > 1e-10 ? 1e-4 : 1e-8;
  Solver<T> solver(matrix, options);
  auto x = Vectors<T>::zeros(matrix, std::ssize(b));
  const Report report = solver.solve(distribute(matrix, b), x);
  EXPECT_EQ(to_string(report.status), "converged") << report.message;
  for (Count j = 0; j < std::ssize(b); ++j) EXPECT_LE(a.residual(b[j], gather(x, j)), rtol) << j;
  for (const Count j : {Count{1}, std::ssize(b) - 1}) {
    auto alone = Vectors<T>::zeros(matrix);
    EXPECT_LE(solver.solve(distribute(matrix, {b[j]}), alone).iterations, report.iterations);
    EXPECT_LE(relative_error(gather(x, j), gather(alone)), likeness) << j;
  }
}

std::vector<Column> random_columns(Random& random, Count rows, int count) {
  std::vector<Column> columns(count);
  for (Column& column : columns) column = random.column(rows);
  return columns;
}

TEST(Multivectors, EverySolverStopsEachColumnIndependently) {
  Random random(1, false);
  Reference a = random.dominant(60, true);
  for (Count i = 0; i < 60; ++i) {
    a.rows[i].erase(0);
    a.rows[0].erase(i);
  }
  a.at(0, 0) = 32;
  std::vector<Column> b = random_columns(random, 60, 3);
  b[1] = Column(60);
  b[1][0] = 1;  // This eigenvector converges long before the other columns.
  const auto matrix = distribute<double>(a, random_partition(random, 60));
  for_each_solver([&](const Options& options, bool /*needs_hermitian*/) {
    expect_as_alone(a, matrix, b, options, 1e-13);
  });
}

template <class T>
class KernelMultivectors : public testing::Test {};
TYPED_TEST_SUITE(KernelMultivectors, PublicScalars);

TYPED_TEST(KernelMultivectors, MatchSeparateSolvesInEveryStorageFormatLong) {
  using T = TypeParam;
  Random random(2, kComplexScalar<T>);
  Reference with_hub = tridiagonal(1500, -1, 8, -1);
  for (Count i = 2; i < 1500; ++i) with_hub.at(0, i) = with_hub.at(i, 0) = 0x1p-10;
  Reference in_blocks(90, 90);
  for (Count i = 0; i < 90; ++i) {
    for (Count j = std::max<Count>(i / 3 * 3 - 3, 0); j < std::min<Count>(i / 3 * 3 + 6, 90); ++j)
      in_blocks.at(i, j) = i == j ? 32 : -1;
  }
  for (const Reference& a : {tridiagonal(300, -1, 8, -1), with_hub, in_blocks}) {
    const std::vector<Column> b = random_columns(random, a.size(), a.size() == 300 ? 31 : 11);
    for (const char* precond : {"jacobi", "amg"})
      expect_as_alone(a, distribute<T>(a), b, options_for("cg", precond),
                      kUnit<T> > 1e-10 ? 1e-5 : 1e-10);
  }
}

TEST(Multivectors, MatchSeparateSolvesUnderMultigridLong) {
  Random random(3, false);
  for (const Reference& a : {laplace2d(70), cantilever({16, 4, 4}).stiffness}) {
    expect_as_alone(a, distribute<double>(a, random_partition(random, a.size())),
                    random_columns(random, a.size(), 5), options_for("cg", "amg"), 1e-8);
  }
}

/// Forwards every call, and counts the global reductions.
class CountingCommunicator final : public Communicator {
 public:
  [[nodiscard]] int size() const override { return 2; }
  [[nodiscard]] bool is_recordable() const override { return false; }
  void sum(double* values, int count) override {
    ++sums;
    inner_.sum(values, count);
  }
  void start_sum(double* values, int count) override {
    ++sums;
    is_summing = true;
    inner_.start_sum(values, count);
  }
  void finish_sum() override {
    is_summing = false;
    inner_.finish_sum();
  }
  std::unique_ptr<Exchange> connect(const Routes& routes, std::size_t bytes, const void* outgoing,
                                    void* incoming) override {
    return inner_.connect(routes, bytes, outgoing, incoming);
  }
  bool any(bool flag) override { return inner_.any(flag); }

  int sums = 0;
  bool is_summing = false;

 private:
  Communicator& inner_ = runtime().communicator();
};

class CountingIdentity final : public Preconditioner<double> {
 public:
  CountingIdentity(const CountingCommunicator& communicator, Count rows)
      : communicator_(communicator), rows_(rows) {}

  void apply(MultiVectorView<const double> x, MultiVectorView<double> y) override {
    ++uses;
    uses_during_a_sum += communicator_.is_summing ? 1 : 0;
    for (Count j = 0; j < x.columns; ++j) for_each(device(), rows_, Copy<double>{x[j], y[j]});
  }

  int uses = 0;
  int uses_during_a_sum = 0;

 private:
  const CountingCommunicator& communicator_;
  Count rows_;
};

/// Counts the reductions, preconditioner calls and overlapped preconditioner calls of one step.
std::array<int, 3> cost_of_a_step(MakeMethod<double>* method, int width) {
  const auto matrix = distribute<double>(laplace2d(12));
  const auto& inside = Access::state(matrix).matrix;
  DistProduct<double> product(inside, StorageChoice::automatic);
  const auto cost = [&](Count steps) {
    CountingCommunicator communicator;
    VectorSpace space(device(), communicator, matrix.local_rows());
    CountingIdentity identity(communicator, space.size());
    Driver<double> driver(space, product, &identity, method,
                          {144, 30, 1, 1000, inside.first_row(), width});
    const auto b = distribute(matrix, std::vector(width, Random(4, false).column(144)));
    auto x = Vectors<double>::zeros(matrix, width);
    std::vector<Correction<double>> columns;
    columns.reserve(width);
    for (int j = 0; j < width; ++j) {
      columns.push_back({j,
                         Access::state(b).vectors.view()[j],
                         Access::state(x).vectors.view()[j],
                         {steps},
                         {0, 1}});
    }
    driver.solve(columns, {});
    return std::array{communicator.sums, identity.uses, identity.uses_during_a_sum};
  };
  const auto fewer = cost(3);
  const auto more = cost(4);
  return std::array{more[0] - fewer[0], more[1] - fewer[1], more[2] - fewer[2]};
}

TEST(Multivectors, ShareReductionsAndPreconditionerCallsLong) {
  for (const auto& method : kMethods<double>) {
    if (method.needs == Needs::nothing) continue;
    EXPECT_EQ(cost_of_a_step(method.make, 16), cost_of_a_step(method.make, 1)) << method.name;
  }
}

TEST(PipelinedCg, OverlapsItsOnlyReductionWithThePreconditionerLong) {
  EXPECT_EQ(cost_of_a_step(make_pipecg<double>, 1), (std::array{1, 1, 1}));
}

TEST(Multivectors, AreSolvedWithinATightMemoryBudgetLong) {
  const Reference a = tridiagonal(4000, -1, 16, -1);
  const auto matrix = distribute<double>(a);
  Random random(5, false);
  const std::vector<Column> b = random_columns(random, 4000, 16);
  const auto rhs = distribute(matrix, b);
  auto x = Vectors<double>::zeros(matrix, 16);
  Solver<double> solver(matrix, options_for("cg", "jacobi"));
  if (comm().rank() == 0)
    device().set_budget(device().counters().live_bytes + 200 * matrix.local_rows());
  const Report report = solver.solve(rhs, x);
  device().set_budget(std::numeric_limits<std::size_t>::max());
  EXPECT_EQ(to_string(report.status), "converged");
  for (Count j = 0; j < 16; ++j) EXPECT_LE(a.residual(b[j], gather(x, j)), 1e-8);
}

}  // namespace
}  // namespace strake::test
