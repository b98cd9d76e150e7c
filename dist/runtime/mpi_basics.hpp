// MPI's life, its errors and its handles.
#pragma once

#include <mpi.h>

namespace strake::detail {

/// Throws a communication error if an MPI call failed.
void check_mpi(int status);

bool is_mpi_running();
/// Starts MPI if nobody has, and then ends it as the process exits.
void require_mpi();

/// Owns an MPI communicator.
class MpiHandle {
 public:
  MpiHandle() = default;
  MpiHandle(const MpiHandle&) = delete;
  MpiHandle& operator=(const MpiHandle&) = delete;
  ~MpiHandle();

  [[nodiscard]] MPI_Comm get() const { return handle_; }
  MPI_Comm* place() { return &handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

}  // namespace strake::detail
