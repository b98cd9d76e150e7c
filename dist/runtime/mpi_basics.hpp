// Initialises and finalises MPI, turns its errors into exceptions, and owns its handles.
#pragma once

#include <mpi.h>

namespace strake::detail {

/// Throws a communication error if an MPI call failed.
void check_mpi(int status);

/// False before MPI_Init, after MPI_Finalize, and in a child forked from one of several ranks.
bool is_mpi_running();
/// Initialises MPI unless the application has. In that case it also finalises MPI at exit.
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
