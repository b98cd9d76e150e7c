#include "vec_array.hpp"

#include <petscdevice.h>

namespace strake::petsc {

Memory shared_memory(const Context& context) {
  return PetscDefined(HAVE_CUDA) && context.device() == "cuda" ? Memory::device : Memory::host;
}

void wait_for_petsc(Memory memory) {
  if (memory == Memory::host) return;
#ifdef PETSC_HAVE_CUDA
  PetscDeviceContext current = nullptr;
  check(PetscDeviceContextGetCurrentContext(&current));
  check(PetscDeviceContextSynchronize(current));
#endif
}

VecArray::VecArray(Vec vec, Use use, Memory allowed) : vec_(vec), use_(use), allowed_(allowed) {
  PetscInt rows = 0;
  check(VecGetLocalSize(vec, &rows));
  const bool on_host = allowed == Memory::host;
  PetscMemType place = PETSC_MEMTYPE_HOST;
  if (use == Use::read) {
    const auto** array = const_cast<const PetscScalar**>(&array_);
    check(on_host ? VecGetArrayRead(vec, array) : VecGetArrayReadAndMemType(vec, array, &place));
  } else if (use == Use::write) {
    check(on_host ? VecGetArrayWrite(vec, &array_)
                  : VecGetArrayWriteAndMemType(vec, &array_, &place));
  } else {
    check(on_host ? VecGetArray(vec, &array_) : VecGetArrayAndMemType(vec, &array_, &place));
  }
  view_ = {reinterpret_cast<Scalar*>(array_),
           PetscMemTypeHost(place) ? Memory::host : Memory::device, rows};
  wait_for_petsc(view_.memory);
}

VecArray::~VecArray() {
  // A failure here has been printed, and cannot be passed on.
  const bool on_host = allowed_ == Memory::host;
  if (use_ == Use::read) {
    const auto** array = const_cast<const PetscScalar**>(&array_);
    static_cast<void>(on_host ? VecRestoreArrayRead(vec_, array)
                              : VecRestoreArrayReadAndMemType(vec_, array));
  } else if (use_ == Use::write) {
    static_cast<void>(on_host ? VecRestoreArrayWrite(vec_, &array_)
                              : VecRestoreArrayWriteAndMemType(vec_, &array_));
  } else {
    static_cast<void>(on_host ? VecRestoreArray(vec_, &array_)
                              : VecRestoreArrayAndMemType(vec_, &array_));
  }
}

}  // namespace strake::petsc
