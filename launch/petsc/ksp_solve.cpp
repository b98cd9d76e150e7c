#include "ksp_solve.hpp"

#include <petsc/private/kspimpl.h>

#include <cmath>
#include <limits>

#include "settings.hpp"
#include "vec_array.hpp"

namespace strake::petsc {
namespace {

/// Where Strake replaces preonly, the program expects the accuracy of a direct solver.
constexpr double kDirectRtol = std::is_same_v<PetscReal, double> ? 1e-12 : 1e-6;

Mat operator_of(KSP ksp) {
  Mat amat = nullptr;
  check(KSPGetOperators(ksp, &amat, nullptr));
  return amat;
}

PetscReal norm_of(Vec vec) {
  PetscReal norm = 0;
  check(VecNorm(vec, NORM_2, &norm));
  return norm;
}

/// Whether the program asks for a fixed number of steps, as it does of a smoother.
bool skips_test(KSP ksp) {
  return ksp->normtype == KSP_NORM_NONE || ksp->converged == KSPConvergedSkip;
}

bool has_own_test(KSP ksp) { return ksp->converged != KSPConvergedDefault && !skips_test(ksp); }

/// The KSP's tolerances, but for those that -strake_NAME sets.
Options overrides_for(KSP ksp, const System& system, PetscReal norm_of_b) {
  // These products are only as exact as a difference quotient or an inner solve, so the error in x
  // cannot be tested, and the residual alone decides.
  const bool is_inexact = has_type(operator_of(ksp), {MATMFFD, MATSCHURCOMPLEMENT});
  const std::array<std::pair<const char*, double>, 3> limits{{
      {"rtol", type_of(ksp) == KSPPREONLY ? std::min<double>(ksp->rtol, kDirectRtol) : ksp->rtol},
      {"atol", is_inexact ? std::max(ksp->abstol, ksp->rtol * norm_of_b) : ksp->abstol},
      {"max_iterations", ksp->max_it},
  }};
  Options overrides;
  for (const auto& [name, value] : limits)
    if (!is_named(system.options(), name)) overrides.set(name, value);
  return overrides.set("op", ksp->transpose_solve ? "t" : "n");
}

KSPConvergedReason reason_for(KSP ksp, const Report& report) {
  switch (report.status) {
    case Status::converged:
      return ksp->rnorm <= ksp->abstol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
    case Status::iteration_limit:
      return skips_test(ksp) ? KSP_CONVERGED_ITS : KSP_DIVERGED_ITS;
    case Status::time_limit:
      return KSP_DIVERGED_ITS;
    case Status::interrupted:
      return ksp->reason;
    case Status::zero_pivot:
      return KSP_DIVERGED_PC_FAILED;
    case Status::singular:
      return KSP_DIVERGED_NULL;
    default:
      // PETSc's own methods meet any tolerance, because they test a recurrence. Programs therefore
      // ask for more than rounding allows, and expect success.
      return report.message.starts_with("x is as exact as the precision allows")
                 ? KSP_CONVERGED_HAPPY_BREAKDOWN
                 : KSP_DIVERGED_BREAKDOWN;
  }
}

void conclude(KSP ksp, const Report& report, PetscReal norm_of_b) {
  ksp->its = static_cast<PetscInt>(report.iterations);
  ksp->rnorm = static_cast<PetscReal>(report.residual) * norm_of_b;
  ksp->reason = reason_for(ksp, report);
  if (!report.message.empty()) check(PetscInfo(ksp, "%s\n", report.message.c_str()));
}

/// Tells the monitors and the program's own test of an iterate, which is in the KSP's solution.
void announce(KSP ksp, PetscInt iteration, PetscReal residual) {
  ksp->its = iteration;
  ksp->rnorm = residual;
  check(KSPLogResidualHistory(ksp, residual));
  check(KSPMonitor(ksp, iteration, residual));
  if (has_own_test(ksp)) check(ksp->converged(ksp, iteration, residual, &ksp->reason, ksp->cnvP));
}

PetscReal initial_residual(KSP ksp) {
  if (ksp->guess_zero) return norm_of(ksp->vec_rhs);
  const auto r = made_by<Vec>([&](Vec* made) { return VecDuplicate(ksp->vec_rhs, made); });
  check(KSP_MatMult(ksp, operator_of(ksp), ksp->vec_sol, r.get()));
  check(VecAYPX(r.get(), -1, ksp->vec_rhs));
  return norm_of(r.get());
}

std::vector<Scalar> copy_of(Vec vec) {
  const VecArray array(vec, VecArray::Use::read);
  return {array.begin(), array.end()};
}

/// Monitors may use the KSP's vectors, so this solve works on copies.
void solve_monitored(KSP ksp, System& system, const Options& overrides, PetscReal norm_of_b) {
  announce(ksp, 0, initial_residual(ksp));
  if (ksp->reason != KSP_CONVERGED_ITERATING) return;
  const std::vector<Scalar> b = copy_of(ksp->vec_rhs);
  std::vector<Scalar> x = copy_of(ksp->vec_sol);
  const auto publish = [&] {
    std::ranges::copy(x, VecArray(ksp->vec_sol, VecArray::Use::write).begin());
  };
  const bool shows_iterates = ksp->numbermonitors > 0 || has_own_test(ksp);
  system.solver().show_iterates(shows_iterates);
  system.solver().set_monitor([&](const Progress& progress) {
    if (progress.iteration <= ksp->its) return false;
    if (shows_iterates) publish();
    announce(ksp, static_cast<PetscInt>(progress.iteration),
             static_cast<PetscReal>(progress.residual) * norm_of_b);
    return ksp->reason != KSP_CONVERGED_ITERATING;
  });
  const Report report = system.solve({b.data(), Memory::host, std::ssize(b)},
                                     {x.data(), Memory::host, std::ssize(x)}, overrides);
  publish();
  conclude(ksp, report, norm_of_b);
}

/// An earlier solve may have left its monitor, which refers to that call's variables.
void forget_monitor(System& system) {
  system.solver().set_monitor({});
  system.solver().show_iterates(false);
}

DenseView<Scalar> view_of(Mat dense, const PetscScalar* array) {
  PetscInt columns = 0;
  PetscInt leading = 0;
  check(MatGetSize(dense, nullptr, &columns));
  check(MatDenseGetLDA(dense, &leading));
  return {reinterpret_cast<Scalar*>(const_cast<PetscScalar*>(array)), Memory::host,
          local_rows_of(dense), columns, leading};
}

}  // namespace

void solve_vector(KSP ksp, System& system) {
  const PetscReal norm_of_b = norm_of(ksp->vec_rhs);
  if (!std::isfinite(norm_of_b) || (!ksp->guess_zero && !std::isfinite(norm_of(ksp->vec_sol)))) {
    ksp->reason = KSP_DIVERGED_NANORINF;
    return;
  }
  // After a failed solve, PETSc fills x with infinities.
  if (ksp->guess_zero) check(VecZeroEntries(ksp->vec_sol));
  forget_monitor(system);
  const Options overrides = overrides_for(ksp, system, norm_of_b);
  if (is_monitored(ksp)) return solve_monitored(ksp, system, overrides, norm_of_b);
  const Report report = system.solve(
      VecArray(ksp->vec_rhs, VecArray::Use::read, system.memory()).view(),
      VecArray(ksp->vec_sol, VecArray::Use::update, system.memory()).view(), overrides);
  conclude(ksp, report, norm_of_b);
}

void solve_columns(KSP ksp, System& system, Mat b, Mat x) {
  PetscInt columns = 0;
  check(MatGetSize(b, nullptr, &columns));
  std::vector<PetscReal> norms(columns);
  check(MatGetColumnNorms(b, NORM_2, norms.data()));
  if (!std::ranges::all_of(norms, [](PetscReal norm) { return std::isfinite(norm); })) {
    ksp->reason = KSP_DIVERGED_NANORINF;
    return;
  }
  forget_monitor(system);
  const auto [least, most] = std::ranges::minmax(norms);
  const PetscScalar* b_array = nullptr;
  PetscScalar* x_array = nullptr;
  check(MatDenseGetArrayRead(b, &b_array));
  check(MatDenseGetArray(x, &x_array));
  const Report report =
      system.solve(view_of(b, b_array), view_of(x, x_array), overrides_for(ksp, system, least));
  check(MatDenseRestoreArray(x, &x_array));
  check(MatDenseRestoreArrayRead(b, &b_array));
  conclude(ksp, report, most);
}

bool is_monitored(KSP ksp) {
  return ksp->numbermonitors > 0 || ksp->res_hist != nullptr || has_own_test(ksp);
}

}  // namespace strake::petsc
