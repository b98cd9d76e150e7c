// Makes MPI's first long message of doubles fail on rank 1, as STRAKE_FAULT says: "refused" or
// "changed". With "all-refused" it fails on every rank, so that none touches a device pointer.
#include <mpi.h>

#include <cstdlib>
#include <string_view>
#include <utility>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): each MPI has its own names.
int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  static bool has_struck = false;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* given = std::getenv("STRAKE_FAULT");
  const std::string_view fault = given != nullptr ? given : "";
  if ((rank == 1 || fault == "all-refused") && type == MPI_DOUBLE && count > 1000 &&
      !std::exchange(has_struck, true)) {
    if (fault.ends_with("refused")) return MPI_ERR_BUFFER;
    count /= 2;
  }
  return PMPI_Isend(data, count, type, peer, tag, comm, request);
}
