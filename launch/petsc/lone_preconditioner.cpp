#include "lone_preconditioner.hpp"

#include "settings.hpp"
#include "vec_array.hpp"

namespace strake::petsc {
namespace {

/// Below this, auto starts with Jacobi, which is cheap for a whole solve but weak inside another.
constexpr std::int64_t kMostRowsToFactorise = 2000;
constexpr double kMostTrialIterations = 2000;
/// A plan that needs more is likely to stall under PETSc's restarted GMRES.
constexpr std::int64_t kMostGoodIterations = 200;

class Trials {
 public:
  Trials(const LinearSystem<Scalar>& system, Mat mat)
      : system_(system),
        mat_(mat),
        x_(made_by<Vec>([&](Vec* made) { return MatCreateVecs(mat, made, nullptr); })),
        b_(made_by<Vec>([&](Vec* made) { return VecDuplicate(x_.get(), made); })) {}

  LonePreconditioner set_up(const Options& options) {
    LonePreconditioner made{Solver<Scalar>(system_, options), {}};
    // With b = 0 a solve only reports its plan.
    check(VecZeroEntries(b_.get()));
    solve(made);
    return made;
  }

  /// Lets auto move on to a plan that converges, and returns whether that did so quickly.
  bool works(LonePreconditioner& made) {
    // Any b = A·x is consistent even if A is singular.
    check(VecSetRandom(x_.get(), nullptr));
    check(MatMult(mat_, x_.get(), b_.get()));
    solve(made);
    return made.report.status == Status::converged &&
           made.report.attempts.back().iterations <= kMostGoodIterations;
  }

  /// Whether a constant vector's energy has the opposite sign to the diagonal, as after a shift.
  bool is_plainly_indefinite() {
    PetscScalar energy = 0;
    PetscScalar trace = 0;
    check(VecSet(x_.get(), 1));
    check(MatMult(mat_, x_.get(), b_.get()));
    check(VecSum(b_.get(), &energy));
    check(MatGetDiagonal(mat_, b_.get()));
    check(VecSum(b_.get(), &trace));
    return PetscRealPart(energy) / PetscRealPart(trace) < -100 * PETSC_MACHINE_EPSILON;
  }

  std::optional<LonePreconditioner> factorised(Options options) {
    if (options.get("no_direct") == "true") return {};
    for (const std::string_view name : {"direct", "dense"}) {
      if (name == "dense" && system_.matrix->rows() >= kMostRowsToFactorise) break;
      try {
        LonePreconditioner made = set_up(options.set("precond", name));
        if (works(made)) return made;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::unavailable && error.code() != ErrorCode::out_of_memory)
          throw;
      }
    }
    return {};
  }

 private:
  void solve(LonePreconditioner& made) {
    check(VecZeroEntries(x_.get()));
    const Memory memory = shared_memory(*system_.context);
    made.report = made.solver.solve(VecArray(b_.get(), VecArray::Use::read, memory).view(),
                                    VecArray(x_.get(), VecArray::Use::update, memory).view(),
                                    Options().set("max_iterations", kMostTrialIterations));
  }

  const LinearSystem<Scalar>& system_;
  Mat mat_;
  Owned<Vec> x_;
  Owned<Vec> b_;
};

bool names_preconditioner(const Options& options) {
  return std::ranges::any_of(options.names(), [](const std::string& name) {
    return name == "precond" || name.find('.') != std::string::npos;
  });
}

/// What auto finds, if it is linear and works. Under GMRES, auto chooses only linear
/// preconditioners.
std::optional<LonePreconditioner> iterative(Trials& trials, const Options& options) {
  std::optional<LonePreconditioner> made = trials.set_up(options);
  if (made->report.method == "cg" && made->report.precond == "amg" &&
      !trials.is_plainly_indefinite())
    return made;
  if (made->report.method == "fgmres") {
    made.reset();
    made = trials.set_up(Options(options).set("method", "gmres"));
  }
  if (!trials.works(*made)) return {};
  const std::string& method = made->report.method;
  if (method == "cg" || method == "bicgstab" || method == "gmres") return made;
  return {};
}

}  // namespace

LonePreconditioner choose_preconditioner(const LinearSystem<Scalar>& system, Options options,
                                         Mat mat) {
  // PETSc's GMRES trusts its recurrence, which the rounding of a cycle in single precision would
  // take away from the true residual.
  if (std::is_same_v<PetscReal, double> && !is_named(options, "amg_precision"))
    options.set("amg_precision", "double");
  if (!is_named(options, "expected_solves")) options.set("expected_solves", 0);
  Trials trials(system, mat);
  if (is_named(options, "method")) return trials.set_up(options);
  const Options under_gmres = Options(options).set("method", "gmres");
  if (names_preconditioner(options)) return trials.set_up(under_gmres);

  std::optional<LonePreconditioner> made;
  if (system.matrix->rows() >= kMostRowsToFactorise) made = iterative(trials, options);
  if (!made) made = trials.factorised(under_gmres);
  if (!made) trials.works(made.emplace(trials.set_up(under_gmres)));
  return std::move(*made);
}

}  // namespace strake::petsc
