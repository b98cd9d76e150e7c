/// @file
/// Small conveniences for PETSc's objects.
#pragma once

#include <petscmat.h>

#include <algorithm>
#include <complex>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>

#include "errors.hpp"

namespace strake::petsc {

static_assert(std::is_same_v<PetscReal, double> || std::is_same_v<PetscReal, float>,
              "The plug-in needs a PETSc in single or double precision; set STRAKE_PETSC to OFF.");

/// PetscScalar as Strake's templates take it. A CUDA build has its own complex type, which is laid
/// out alike.
using Scalar =
    std::conditional_t<std::is_same_v<PetscScalar, PetscReal>, PetscReal, std::complex<PetscReal>>;

template <class Handle>
PetscObject as_object(Handle handle) {
  return reinterpret_cast<PetscObject>(handle);
}

template <class Handle>
MPI_Comm comm_of(Handle handle) {
  return PetscObjectComm(as_object(handle));
}

/// Empty if the type has not been set.
template <class Handle>
std::string type_of(Handle handle) {
  const char* name = nullptr;
  check(PetscObjectGetType(as_object(handle), &name));
  return name != nullptr ? name : "";
}

/// Whether the object's type begins with one of these, as "seqaijcusparse" does with "seqaij".
template <class Handle>
bool has_type(Handle handle, std::initializer_list<const char*> families) {
  const std::string type = type_of(handle);
  return std::ranges::any_of(families, [&](const char* name) { return type.starts_with(name); });
}

struct Dereference {
  void operator()(void* object) const {
    static_cast<void>(PetscObjectDereference(as_object(object)));
  }
};

/// Holds one reference to an object.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Dereference>;

/// Takes a further reference.
template <class Handle>
Owned<Handle> share(Handle handle) {
  check(PetscObjectReference(as_object(handle)));
  return Owned<Handle>(handle);
}

/// Owns what `create` writes to its argument.
template <class Handle, class Create>
Owned<Handle> made_by(Create create) {
  Handle handle = nullptr;
  check(create(&handle));
  return Owned<Handle>(handle);
}

inline PetscInt local_rows_of(Mat mat) {
  PetscInt rows = 0;
  check(MatGetLocalSize(mat, &rows, nullptr));
  return rows;
}

/// Collective.
inline bool on_any_rank(MPI_Comm comm, bool holds) {
  int anywhere = holds ? 1 : 0;
  if (MPI_Allreduce(MPI_IN_PLACE, &anywhere, 1, MPI_INT, MPI_LOR, comm) != MPI_SUCCESS)
    throw Error(ErrorCode::communication, "MPI_Allreduce failed");
  return anywhere != 0;
}

}  // namespace strake::petsc
