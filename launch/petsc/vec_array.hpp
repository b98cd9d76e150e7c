#pragma once

#include <strake/dense.hpp>

#include "objects.hpp"

namespace strake::petsc {

/// Memory::device if both PETSc and the context can work on CUDA arrays.
Memory shared_memory(const Context& context);

/// Waits for PETSc's work on the device, which need not be on the context's stream.
void wait_for_petsc(Memory memory);

/// Borrows this rank's part of a vector. It stays on the device if it lies there and `allowed` is
/// Memory::device.
class VecArray {
 public:
  enum class Use { read, write, update };

  VecArray(Vec vec, Use use, Memory allowed = Memory::host);
  VecArray(const VecArray&) = delete;
  VecArray& operator=(const VecArray&) = delete;
  ~VecArray();

  [[nodiscard]] const DenseView<Scalar>& view() const { return view_; }
  [[nodiscard]] Scalar* begin() const { return view_.data; }
  [[nodiscard]] Scalar* end() const { return view_.data + view_.rows; }

 private:
  Vec vec_;
  Use use_;
  Memory allowed_;
  PetscScalar* array_ = nullptr;
  DenseView<Scalar> view_;
};

}  // namespace strake::petsc
