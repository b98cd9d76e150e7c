#include "dist/runtime/mpi_basics.hpp"

#include <array>
#include <cstdlib>

#include "kernels/fail.hpp"

namespace strake::detail {

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail(ErrorCode::communication, "MPI failed: {}", text.data());
}

bool is_mpi_running() {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0;
}

void require_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) return;
  // Without mpirun, Open MPI would start a daemon that only spawning needs.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  int threading = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading));
  std::atexit([] {
    if (is_mpi_running()) MPI_Finalize();
  });
}

MpiHandle::~MpiHandle() {
  if (handle_ != MPI_COMM_NULL && is_mpi_running()) MPI_Comm_free(&handle_);
}

}  // namespace strake::detail
