// The KSP gives its PC the type "strake", and keeps the system there. What the program tells that
// PC then reaches Strake, and no other preconditioner is built in vain. Only if the second matrix
// has no entries does the program's own PC stay, as a callback.
#include "ksp.hpp"

#include <petsc/private/kspimpl.h>

#include "ksp_solve.hpp"
#include "pc.hpp"
#include "settings.hpp"

namespace strake::petsc {
namespace {

struct KspData {
  Options options;
  std::string replaced_pc_type;
  System beside_other_pc;
};

KspData& data_of(KSP ksp) { return *static_cast<KspData*>(ksp->data); }

PC pc_of(KSP ksp) {
  PC pc = nullptr;
  check(KSPGetPC(ksp, &pc));
  return pc;
}

void replace_pc(KSP ksp) {
  PC pc = pc_of(ksp);
  if (system_of(pc) != nullptr) return;
  data_of(ksp).replaced_pc_type = type_of(pc);
  check(PCSetType(pc, kTypeName));
}

/// Gives the PC the type that the operators call for, and returns the system that serves them.
System& choose_system(KSP ksp) {
  KspData& data = data_of(ksp);
  PC pc = pc_of(ksp);
  Mat pmat = nullptr;
  check(PCGetOperators(pc, nullptr, &pmat));
  if (has_entries(pmat)) {
    replace_pc(ksp);
  } else if (system_of(pc) != nullptr || type_of(pc).empty()) {
    check(PCSetType(pc, data.replaced_pc_type.empty() ? PCNONE : data.replaced_pc_type.c_str()));
    if (!data.replaced_pc_type.empty()) check(PCSetFromOptions(pc));
  }
  System* of_pc = system_of(pc);
  System& system = of_pc != nullptr ? *of_pc : data.beside_other_pc;
  system.set_task(System::Task::solve);
  Options options = data.options;
  if (is_monitored(ksp) && !is_named(options, "batch")) options.set("batch", 1);
  system.set_options(options);
  return system;
}

PetscErrorCode set_up(KSP ksp) {
  return guarded(comm_of(ksp), [&] { choose_system(ksp); });
}

/// KSPSetUp is skipped if only a matrix's values have changed, so every solve looks for itself.
template <class Solve>
PetscErrorCode update_and(KSP ksp, Solve solve) {
  return guarded(comm_of(ksp), [&] {
    ksp->its = 0;
    ksp->reason = KSP_CONVERGED_ITERATING;
    System& system = choose_system(ksp);
    if (update_softly(system, pc_of(ksp))) return solve(system);
    ksp->reason = KSP_DIVERGED_NANORINF;
  });
}

PetscErrorCode solve(KSP ksp) {
  return update_and(ksp, [&](System& system) { solve_vector(ksp, system); });
}

PetscErrorCode solve_several(KSP ksp, Mat b, Mat x) {
  return update_and(ksp, [&](System& system) { solve_columns(ksp, system, b, x); });
}

/// PETSc's default would apply the PC to the solution if that is said to be on the right.
PetscErrorCode build_solution(KSP ksp, Vec given, Vec* built) {
  if (built != nullptr) *built = given != nullptr ? given : ksp->vec_sol;
  return given != nullptr ? VecCopy(ksp->vec_sol, given) : kSuccess;
}

template <class Items>
PetscErrorCode set_from_options(KSP ksp, Items items) {
  return guarded(comm_of(ksp), [&] {
    check(list_options(items));
    data_of(ksp).options = options_for(as_object(ksp));
    // A shell would lose its functions, and may yet be needed.
    if (type_of(pc_of(ksp)) != PCSHELL) replace_pc(ksp);
  });
}

PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  return guarded(comm_of(ksp), [&] {
    if (system_of(pc_of(ksp)) == nullptr) data_of(ksp).beside_other_pc.view(viewer);
  });
}

PetscErrorCode reset(KSP ksp) {
  return guarded(comm_of(ksp), [&] { data_of(ksp).beside_other_pc.reset(); });
}

PetscErrorCode destroy(KSP ksp) {
  return guarded(comm_of(ksp), [&] {
    delete static_cast<KspData*>(std::exchange(ksp->data, nullptr));
    if (ksp->pc != nullptr) hand_back(ksp->pc);
  });
}

}  // namespace

PetscErrorCode create_ksp(KSP ksp) {
  return guarded(comm_of(ksp), [&] {
    ksp->data = new KspData;
    ksp->ops->setup = set_up;
    ksp->ops->solve = solve;
    ksp->ops->matsolve = solve_several;
    ksp->ops->buildsolution = build_solution;
    ksp->ops->buildresidual = KSPBuildResidualDefault;
    ksp->ops->setfromoptions = set_from_options;
    ksp->ops->view = view;
    ksp->ops->reset = reset;
    ksp->ops->destroy = destroy;
    ksp->setupnewmatrix = PETSC_TRUE;
    // The true residual is always tested. The other norms are accepted since programs name them.
    for (const PCSide side : {PC_LEFT, PC_RIGHT, PC_SYMMETRIC}) {
      for (const KSPNormType norm : {KSP_NORM_NONE, KSP_NORM_PRECONDITIONED, KSP_NORM_NATURAL})
        check(KSPSetSupportedNorm(ksp, norm, side, 1));
      check(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, side, side == PC_RIGHT ? 3 : 2));
    }
  });
}

}  // namespace strake::petsc
