/// @file
/// PETSc returns error codes and Strake throws. These turn each into the other.
#pragma once

#include <petscsys.h>
#include <strake/error.hpp>

#include <new>
#include <stdexcept>

namespace strake::petsc {

/// PETSC_SUCCESS, which PETSc 3.18 lacks.
inline constexpr PetscErrorCode kSuccess{};

/// A call of PETSc failed, and has printed why.
struct PetscFailure : std::runtime_error {
  explicit PetscFailure(PetscErrorCode given)
      : std::runtime_error("a call of PETSc failed"), code(given) {}
  PetscErrorCode code;
};

inline void check(PetscErrorCode code) {
  if (code != kSuccess) throw PetscFailure(code);
}

inline PetscErrorCode petsc_code(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::invalid_input:
      return PETSC_ERR_ARG_WRONG;
    case ErrorCode::unavailable:
      return PETSC_ERR_SUP;
    case ErrorCode::out_of_memory:
      return PETSC_ERR_MEM;
    default:
      return PETSC_ERR_LIB;
  }
}

/// Runs `body` for a function that PETSc calls, and raises what it throws as a PETSc error.
template <class Body>
PetscErrorCode guarded(MPI_Comm comm, Body body) {
  const auto raise = [&](MPI_Comm on, PetscErrorCode code, const char* why) {
    return PetscError(on, __LINE__, "guarded", __FILE__, code, PETSC_ERROR_INITIAL, "Strake: %s",
                      why);
  };
  try {
    body();
    return kSuccess;
  } catch (const PetscFailure& failure) {
    return failure.code;
  } catch (const Error& error) {
    // After a lost rank, the others may not get here.
    const bool is_collective = error.code() != ErrorCode::communication;
    return raise(is_collective ? comm : PETSC_COMM_SELF, petsc_code(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return raise(PETSC_COMM_SELF, PETSC_ERR_MEM, "the host is out of memory");
  } catch (const std::exception& error) {
    return raise(PETSC_COMM_SELF, PETSC_ERR_LIB, error.what());
  }
}

}  // namespace strake::petsc
