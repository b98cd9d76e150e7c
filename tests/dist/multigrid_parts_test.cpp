// Multigrid below the public interface: its given parts, and its adjoint.
#include "dist/amg/multigrid.hpp"
#include "kernels/drivers.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/support/dist_matrices.hpp"
#include "tests/support/meshes.hpp"

namespace strake::test {
namespace {

using NativeZ = Complex<double>;

/// z = weight·r
template <class S>
class Richardson final : public LevelSolver<S> {
 public:
  Richardson(const DistMatrix<S>& level, Exact weight) : level_(level), weight_(weight) {}

  void update(bool /*is_hermitian*/) override {}
  void prepare_adjoint() override { adjoint_weight_ = std::conj(weight_); }
  void apply(MultiVectorView<const S> r, MultiVectorView<S> z) override { scale(weight_, r, z); }
  void apply_adjoint(MultiVectorView<const S> r, MultiVectorView<S> z) override {
    scale(adjoint_weight_, r, z);
  }

 private:
  void scale(Exact weight, MultiVectorView<const S> r, MultiVectorView<S> z) const {
    for (Count j = 0; j < r.columns; ++j) {
      for_each(device(), level_.local_rows(), Copy<S>{r[j], z[j]});
      for_each(device(), level_.local_rows(), Scale<S>{rounded<S>(weight), z[j]});
    }
  }

  const DistMatrix<S>& level_;
  Exact weight_;
  Exact adjoint_weight_ = 0;
};

/// Solves one column on the host, with the matrix as it was at the last update.
class ExactSolver final : public LevelSolver<NativeZ> {
 public:
  explicit ExactSolver(const DistMatrix<NativeZ>& level) : level_(level) {}

  void update(bool /*is_hermitian*/) override { whole_ = gathered(level_); }
  void apply(MultiVectorView<const NativeZ> r, MultiVectorView<NativeZ> z) override {
    const Column b =
        gather(download(Buffer<NativeZ>::copy_of(device(), r.data, level_.local_rows())));
    const std::vector<NativeZ> x = rounded<NativeZ>(own_part(whole_.solve(b), level_.rows));
    device().transfer(z.data, x.data(), x.size() * sizeof(NativeZ));
  }
  [[nodiscard]] bool is_recordable() const override { return false; }

 private:
  const DistMatrix<NativeZ>& level_;
  Reference whole_{0, 0};
};

LevelSolverFactory<NativeZ> richardson(Exact weight) {
  const auto make = [weight]<class S>(const DistMatrix<S>& level, int, int) {
    return std::make_unique<Richardson<S>>(level, weight);
  };
  return {make, make};
}

LevelSolverFactory<NativeZ> exact_solver() {
  return {{}, [](const DistMatrix<NativeZ>& level, int, int) {
            return std::make_unique<ExactSolver>(level);
          }};
}

/// In double precision, with several levels on a small matrix.
MultigridSettings<NativeZ> deep(int node_size = 1) {
  return {.node_size = node_size,
          .threshold = 0.25,
          .coarse_rows = 20,
          .precision = CyclePrecision::wide};
}

/// Convection and diffusion on n × n cells, with complex factors on the rows.
Reference nonsymmetric(Count n, unsigned seed = 1) {
  Random random(seed, true);
  Reference a = laplace2d(n);
  for (Count i = 0; i < a.size(); ++i) {
    const Exact factor = random.value() + Exact(2);
    for (auto& [j, value] : a.rows[i]) value *= factor * (j < i ? 0.75L : 1);
  }
  return a;
}

/// A matrix on a random partition, and its multigrid.
class Preconditioned {
 public:
  Preconditioned(const Reference& a, bool is_hermitian, MultigridSettings<NativeZ> settings)
      : rows_(random_partition(random_, a.size())),
        matrix_(dist_matrix<NativeZ>(a, rows_, rows_)),
        multigrid_(
            make_multigrid<NativeZ>(matrix_, is_hermitian, nullptr, {}, std::move(settings))) {}

  Multigrid<NativeZ>* operator->() { return multigrid_.get(); }

  void update(const Reference& a, bool is_hermitian) {
    set_values(matrix_, a);
    multigrid_->update(is_hermitian);
  }

  /// Returns the last column of M·x, or of Mᴴ·x.
  Column apply(const std::vector<Column>& x, bool is_adjoint = false) {
    Column own;
    for (const Column& column : x) {
      for (const Exact value : own_part(column, rows_)) own.push_back(value);
    }
    const Count columns = std::ssize(x);
    const Count rows = matrix_.local_rows();
    const Buffer<NativeZ> input = upload<NativeZ>(own);
    Buffer<NativeZ> output(device(), input.size());
    multigrid_->reserve(static_cast<int>(columns));
    comm().check_errors();
    const MultiVectorView<const NativeZ> r{input.data(), columns, rows};
    const MultiVectorView<NativeZ> z{output.data(), columns, rows};
    is_adjoint ? multigrid_->apply_adjoint(r, z) : multigrid_->apply(r, z);
    return gather(part_of(download(output), (columns - 1) * rows, rows));
  }

  /// |yᴴ·(M·x) − (Mᴴ·y)ᴴ·x| for random vectors, relative to the first term.
  double adjoint_defect(int columns = 1) {
    const Column x = random_.column(rows_.total());
    const Column y = random_.column(rows_.total());
    const Column forward = apply({x});
    std::vector<Column> block(columns, x);
    block.back() = y;
    const Column backward = apply(block, true);
    Exact left = 0;
    Exact right = 0;
    for (Count i = 0; i < rows_.total(); ++i) {
      left += std::conj(y[i]) * forward[i];
      right += std::conj(backward[i]) * x[i];
    }
    return static_cast<double>(std::abs(left - right) / std::abs(left));
  }

 private:
  Random random_{5, true};
  Partition rows_;
  DistMatrix<NativeZ> matrix_;
  std::unique_ptr<Multigrid<NativeZ>> multigrid_;
};

Column any_vector(const Reference& a) { return Random(9, true).column(a.size()); }

TEST(MultigridParts, AnExactCoarseSolverGivesTheCycleOfTheDenseInverse) {
  const Reference a = nonsymmetric(20);
  MultigridSettings<NativeZ> settings = deep();
  settings.coarse_solver = exact_solver();
  EXPECT_LE(relative_error(Preconditioned(a, false, settings).apply({any_vector(a)}),
                           Preconditioned(a, false, deep()).apply({any_vector(a)})),
            1e-12);
}

TEST(MultigridParts, ARichardsonSmootherGivesTheFusedCycleOfTheSameWeight) {
  const Reference a = nonsymmetric(20);
  MultigridSettings<NativeZ> two_levels = deep();
  two_levels.coarse_rows = 200;
  MultigridSettings<NativeZ> settings = two_levels;
  settings.smoother = richardson(1.4);
  EXPECT_LE(relative_error(Preconditioned(a, false, settings).apply({any_vector(a)}),
                           Preconditioned(a, false, two_levels).apply({any_vector(a)})),
            1e-12);
}

TEST(MultigridParts, AnExactSmootherSolvesABlockSystemWhoseNodesAreCut) {
  const Reference a = cantilever({6, 2, 2}).stiffness;
  MultigridSettings<NativeZ> settings = deep(3);
  settings.smoother = exact_solver();
  const Column b = any_vector(a);
  EXPECT_LE(a.residual(b, Preconditioned(a, true, settings).apply({b})), 1e-10);
}

TEST(MultigridParts, SeeAFixedRowAsARowOfTheIdentity) {
  Reference a = laplace2d(10);
  a.rows[0] = {{0, 7}};
  for (const Count neighbour : {1, 10}) a.rows[neighbour].erase(0);
  const Partition rows = Partition::even(a.size(), comm().size());
  const DistMatrix<NativeZ> matrix = dist_matrix<NativeZ>(a, rows, rows);
  std::vector<Mark> host_marks(matrix.local_rows());
  if (comm().rank() == 0) host_marks[0] = 1;
  const auto marks = Buffer<Mark>::from_host(device(), host_marks);
  Reference finest(0, 0);
  MultigridSettings<NativeZ> settings = deep();
  settings.smoother.wide = [&](const DistMatrix<NativeZ>& level, int depth, int /*node_size*/) {
    if (depth == 0) finest = gathered(level);
    return std::make_unique<Richardson<NativeZ>>(level, 1);
  };
  make_multigrid<NativeZ>(matrix, true, nullptr, std::span(marks.data(), host_marks.size()),
                          settings);
  EXPECT_EQ(finest.rows.at(0), (std::map<Count, Exact>{{0, 1}}));
}

TEST(MultigridParts, SeeNewValues) {
  MultigridSettings<NativeZ> settings = deep();
  settings.smoother = exact_solver();
  Preconditioned multigrid(nonsymmetric(10), false, settings);
  const Reference a = nonsymmetric(10, 2);
  multigrid.update(a, false);
  EXPECT_LE(a.residual(any_vector(a), multigrid.apply({any_vector(a)})), 1e-12);
}

TEST(MultigridParts, ASmootherIsMadeOnceForEachLevelButTheCoarsest) {
  std::vector<int> depths;
  MultigridSettings<NativeZ> settings = deep();
  settings.smoother.wide = [&](const DistMatrix<NativeZ>& level, int depth, int /*node_size*/) {
    depths.push_back(depth);
    return std::make_unique<Richardson<NativeZ>>(level, 1);
  };
  Preconditioned multigrid(laplace2d(20), true, settings);
  multigrid.update(laplace2d(20).scaled(2), true);
  ASSERT_EQ(multigrid->description().levels.size(), 3);
  EXPECT_EQ(depths, (std::vector{0, 1}));
}

TEST(MultigridParts, TheCoarseSolverTakesALevelThatCannotBeCoarsened) {
  const Reference a = tridiagonal(300, -1, 64, -1);
  MultigridSettings<NativeZ> settings = deep();
  settings.coarse_solver = exact_solver();
  EXPECT_LE(a.residual(any_vector(a), Preconditioned(a, true, settings).apply({any_vector(a)})),
            1e-14);
}

TEST(MultigridParts, AreMadeInDoublePrecisionWhenTheCycleWidens) {
  const Reference a = nonsymmetric(20);
  MultigridSettings<NativeZ> wide = deep();
  wide.smoother = richardson(1);
  MultigridSettings<NativeZ> automatic = wide;
  automatic.precision = CyclePrecision::automatic;
  Preconditioned multigrid(a, false, automatic);
  ASSERT_TRUE(multigrid->can_widen());
  multigrid->widen();
  EXPECT_EQ(multigrid.apply({any_vector(a)}),
            Preconditioned(a, false, wide).apply({any_vector(a)}));
}

TEST(MultigridParts, TheCycleIsRecordableOnlyIfAllOfThemAre) {
  MultigridSettings<NativeZ> settings = deep();
  settings.smoother = richardson(1);
  EXPECT_TRUE(Preconditioned(laplace2d(10), true, settings)->is_recordable());
  settings.coarse_solver = exact_solver();
  EXPECT_FALSE(Preconditioned(laplace2d(10), true, settings)->is_recordable());
}

TEST(MultigridParts, ALargeCoarsestLevelNeedsACoarseSolver) {
  MultigridSettings<NativeZ> settings = deep();
  settings.coarse_rows = 5000;
  EXPECT_CONTAINS(shared_error_of([&] { return Preconditioned(laplace2d(4), true, settings); }),
                  "give it a coarse solver");
}

TEST(MultigridAdjoint, IsExactForAScalarMatrix) {
  Preconditioned multigrid(nonsymmetric(20), false, deep());
  multigrid->prepare_adjoint();
  EXPECT_LE(multigrid.adjoint_defect(), 1e-12);
}

TEST(MultigridAdjoint, IsExactForAMatrixOfBlocks) {
  Reference a = cantilever({6, 2, 2}).stiffness;
  for (Count i = 1; i < a.size(); ++i) a.at(i, i - 1) += Exact(0.01, 0.02);
  Preconditioned multigrid(a, false, deep(3));
  multigrid->prepare_adjoint();
  EXPECT_LE(multigrid.adjoint_defect(), 1e-12);
}

TEST(MultigridAdjoint, IsExactForSeveralColumns) {
  Preconditioned multigrid(nonsymmetric(20), false, deep());
  multigrid->prepare_adjoint();
  EXPECT_LE(multigrid.adjoint_defect(3), 1e-12);
}

TEST(MultigridAdjoint, IsExactUpToRoundingInSinglePrecision) {
  MultigridSettings<NativeZ> settings = deep();
  settings.precision = CyclePrecision::single;
  Preconditioned multigrid(nonsymmetric(20), false, settings);
  multigrid->prepare_adjoint();
  EXPECT_LE(multigrid.adjoint_defect(), 1e-4);
}

TEST(MultigridAdjoint, UsesTheAdjointsOfGivenParts) {
  MultigridSettings<NativeZ> settings = deep();
  settings.smoother = richardson({1, 0.25});
  settings.coarse_solver = richardson({2, -1});
  for (const bool is_hermitian : {true, false}) {
    Preconditioned multigrid(is_hermitian ? laplace2d(20) : nonsymmetric(20), is_hermitian,
                             settings);
    multigrid->prepare_adjoint();
    EXPECT_LE(multigrid.adjoint_defect(), 1e-12) << is_hermitian;
  }
}

TEST(MultigridAdjoint, StaysExactWhenNewValuesAreNoLongerHermitian) {
  Preconditioned multigrid(laplace2d(20), true, deep());
  multigrid->prepare_adjoint();
  multigrid.update(nonsymmetric(20), false);
  EXPECT_LE(multigrid.adjoint_defect(), 1e-12);
}

TEST(MultigridAdjoint, FollowsNewValues) {
  Preconditioned multigrid(nonsymmetric(20), false, deep());
  multigrid->prepare_adjoint();
  multigrid.update(nonsymmetric(20, 2), false);
  EXPECT_LE(multigrid.adjoint_defect(), 1e-12);
}

TEST(MultigridAdjoint, IsTheCycleItselfForAHermitianMatrix) {
  const Reference a = laplace2d(20);
  Preconditioned multigrid(a, true, deep());
  multigrid->prepare_adjoint();
  EXPECT_EQ(multigrid.apply({any_vector(a)}, true), multigrid.apply({any_vector(a)}));
}

}  // namespace
}  // namespace strake::test
