#include "pc.hpp"

#include <petsc/private/pcimpl.h>

#include <limits>
#include <span>

#include "settings.hpp"
#include "vec_array.hpp"

namespace strake::petsc {
namespace {

System& own_system(PC pc) { return *static_cast<System*>(pc->data); }

PetscErrorCode set_up(PC pc) {
  return guarded(comm_of(pc), [&] {
    pc->failedreason = update_softly(own_system(pc), pc) ? PC_NOERROR : PC_SETUP_ERROR;
  });
}

template <bool kTransposed>
PetscErrorCode apply(PC pc, Vec x, Vec y) {
  return guarded(comm_of(pc), [&] {
    System& system = own_system(pc);
    // New options discard the solver without PETSc's knowledge.
    if (!system.is_set_up()) check(set_up(pc));
    if (pc->failedreason == PC_SETUP_ERROR) {
      // PETSc's Krylov methods learn of a failed PC from an infinite norm.
      const VecArray result(y, VecArray::Use::write);
      std::ranges::fill(result, std::numeric_limits<PetscReal>::infinity());
      return;
    }
    Solver<Scalar>& solver = system.solver(kTransposed);
    solver.precondition(VecArray(x, VecArray::Use::read, system.memory()).view(),
                        VecArray(y, VecArray::Use::write, system.memory()).view());
  });
}

template <class Items>
PetscErrorCode set_from_options(PC pc, Items items) {
  return guarded(comm_of(pc), [&] {
    check(list_options(items));
    own_system(pc).set_options(options_for(as_object(pc)));
  });
}

PetscErrorCode view(PC pc, PetscViewer viewer) {
  return guarded(comm_of(pc), [&] { own_system(pc).view(viewer); });
}

PetscErrorCode reset(PC pc) {
  return guarded(comm_of(pc), [&] { own_system(pc).reset(); });
}

template <class Edit>
PetscErrorCode edit_hints(PC pc, Edit edit) {
  return guarded(comm_of(pc), [&] { edit(own_system(pc).edit_hints()); });
}

PetscErrorCode set_coordinates(PC pc, PetscInt dimension, PetscInt points, PetscReal* coordinates) {
  return edit_hints(pc, [&](Hints& hints) {
    hints.dimension = dimension;
    const std::span given(coordinates, static_cast<std::size_t>(dimension) * points);
    hints.coordinates.assign(given.begin(), given.end());
  });
}

PetscErrorCode add_split(PC pc, const char* /*name*/, IS rows) {
  // As in PETSc's own field split, the splits are final once they have been used.
  if (pc->setupcalled) return kSuccess;
  return edit_hints(pc, [&](Hints& hints) { hints.splits.push_back(share(rows)); });
}

PetscErrorCode add_split_of_places(PC pc, const char* /*name*/, PetscInt count,
                                   const PetscInt* places, const PetscInt* /*column_places*/) {
  if (pc->setupcalled) return kSuccess;
  return edit_hints(pc, [&](Hints& hints) {
    const std::int32_t split = hints.splits_of_places();
    for (const PetscInt place : std::span(places, count)) hints.split_of_place[place] = split;
  });
}

PetscErrorCode set_split_block_size(PC pc, PetscInt size) {
  return edit_hints(pc, [&](Hints& hints) { hints.split_block_size = size; });
}

PetscErrorCode set_schur_matrix(PC pc, PCFieldSplitSchurPreType type, Mat matrix) {
  return edit_hints(pc, [&](Hints& hints) {
    const bool is_given = type == PC_FIELDSPLIT_SCHUR_PRE_USER && matrix != nullptr;
    hints.schur_matrix = is_given ? share(matrix) : nullptr;
  });
}

PetscErrorCode set_gradient(PC pc, Mat gradient) {
  return edit_hints(pc, [&](Hints& hints) { hints.gradient = share(gradient); });
}

/// Makes the calls for other preconditioners reach this one, or no longer.
void take_calls(PC pc, bool takes) {
  const auto compose = [&](const char* name, auto* function) {
    if (!takes) function = nullptr;
    check(PetscObjectComposeFunction(as_object(pc), name, function));
  };
  compose("PCSetCoordinates_C", set_coordinates);
  compose("PCFieldSplitSetIS_C", add_split);
  compose("PCFieldSplitSetFields_C", add_split_of_places);
  compose("PCFieldSplitSetBlockSize_C", set_split_block_size);
  compose("PCFieldSplitSetSchurPre_C", set_schur_matrix);
  compose("PCHYPRESetDiscreteGradient_C", set_gradient);
}

PetscErrorCode destroy(PC pc) {
  return guarded(comm_of(pc), [&] {
    delete static_cast<System*>(std::exchange(pc->data, nullptr));
    take_calls(pc, false);
  });
}

}  // namespace

PetscErrorCode create_pc(PC pc) {
  return guarded(comm_of(pc), [&] {
    pc->data = new System;
    pc->ops->setup = set_up;
    pc->ops->apply = apply<false>;
    pc->ops->applytranspose = apply<true>;
    pc->ops->setfromoptions = set_from_options;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    take_calls(pc, true);
  });
}

System* system_of(PC pc) { return type_of(pc) == kTypeName ? &own_system(pc) : nullptr; }

void hand_back(PC pc) {
  if (System* system = system_of(pc)) system->set_task(System::Task::precondition);
}

bool update_softly(System& system, PC pc) {
  try {
    system.update(pc);
    return true;
  } catch (const NotFinite&) {
    if (pc->erroriffailure) throw;
    return false;
  }
}

}  // namespace strake::petsc
