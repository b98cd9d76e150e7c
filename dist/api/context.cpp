#include "dist/api/states.hpp"
#include "dist/options/table.hpp"
#include "dist/runtime/findings.hpp"

namespace strake {

using detail::Access;

std::string_view version() { return STRAKE_VERSION; }

void start_mpi() { detail::require_mpi(); }

Options read_options(MPI_Comm communicator, const std::string& path) {
  detail::HostCommunicator comm(communicator, detail::number_option({}, "peer_timeout"));
  return comm.collectively([&] {
    const std::string text = comm.rank() == 0 ? read_options(path).to_json() : "";
    return Options().set_from_json(comm.broadcast(text));
  });
}

Context::Context(MPI_Comm communicator, const Options& options)
    : state_(std::make_shared<detail::Runtime>(communicator, options)) {
  // Each copy would otherwise solve the whole system, and write the same files.
  if (communicator == MPI_COMM_WORLD && ranks() == 1 && detail::launched_ranks() > 1)
    throw Error(ErrorCode::unavailable, detail::unjoined_copies(detail::launched_ranks()));
}

void Context::set_stream(void* stream) { Access::state(*this).callers_stream = stream; }
int Context::rank() const { return Access::state(*this).comm().rank(); }
int Context::ranks() const { return Access::state(*this).comm().size(); }
std::string Context::device() const { return Access::state(*this).options().get("device"); }
std::string Context::device_name() const { return Access::state(*this).device().description(); }
std::int64_t Context::device_bytes() const {
  return static_cast<std::int64_t>(Access::state(*this).device().counters().live_bytes);
}
std::string Context::transport() const { return Access::state(*this).options().get("transport"); }
std::vector<std::string> Context::warnings() const { return Access::state(*this).warnings(); }

}  // namespace strake
