// Intercepts MPI's non-blocking calls, which are the only ones that Strake's own solvers make.
#include "tests/bench/traffic.hpp"

#include <mpi.h>

namespace strake::bench {
namespace {

Traffic* counted = nullptr;

void note_message(int count, MPI_Datatype type, int peer) {
  if (counted == nullptr) return;
  int size = 0;
  MPI_Type_size(type, &size);
  ++counted->messages;
  counted->bytes += std::int64_t{count} * size;
  counted->peers.insert(peer);
}

int note_collective(int status) {
  if (counted != nullptr) ++counted->collectives;
  return status;
}

}  // namespace

void count_traffic(Traffic* traffic) { counted = traffic; }

}  // namespace strake::bench

using strake::bench::note_collective;
using strake::bench::note_message;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names.
int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  note_message(count, type, peer);
  return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

int MPI_Issend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request* request) {
  note_message(count, type, peer);
  return PMPI_Issend(data, count, type, peer, tag, comm, request);
}

int MPI_Iallreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  return note_collective(PMPI_Iallreduce(in, out, count, type, op, comm, request));
}

int MPI_Ibcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request* request) {
  return note_collective(PMPI_Ibcast(data, count, type, root, comm, request));
}

int MPI_Iallgather(const void* in, int count, MPI_Datatype type, void* out, int each,
                   MPI_Datatype out_type, MPI_Comm comm, MPI_Request* request) {
  return note_collective(PMPI_Iallgather(in, count, type, out, each, out_type, comm, request));
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  return note_collective(PMPI_Ibarrier(comm, request));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
