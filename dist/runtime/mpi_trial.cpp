#include "dist/runtime/transports.hpp"
#include "dist/runtime/trial.hpp"
#include "kernels/buffer.hpp"
#include "kernels/in_flight.hpp"

namespace strake::detail {

std::optional<std::string> why_mpi_fails(HostCommunicator& comm, Device* gpu) {
  // MPI cannot take a request back, so after a failure its communicator and buffers are left to it.
  MpiHandle ring;
  comm.duplicate_into(ring);
  const int before = (comm.rank() + comm.size() - 1) % comm.size();
  auto on_host = std::make_unique<std::vector<double>>(trial_message(comm.rank()));
  on_host->resize(std::size_t{2} * kTrialLength);
  Buffer<double> on_gpu;
  if (gpu != nullptr) {
    on_gpu = {*gpu, std::ssize(*on_host), Placement::exported};
    gpu->transfer(on_gpu.data(), on_host->data(), on_gpu.bytes());
  }
  double* outgoing = gpu != nullptr ? on_gpu.data() : on_host->data();
  const auto has_right_message = [&] {
    if (gpu != nullptr) *on_host = on_gpu.to_host();
    return std::ranges::equal(std::span(*on_host).last(kTrialLength), trial_message(before));
  };
  comm.check_errors();

  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  mark_in_flight(on_gpu.data());
  TrialState state;
  bool is_posted = false;
  const auto failure = watch_trial(comm, [&] {
    if (state.is_over) return state;
    try {
      if (!std::exchange(is_posted, true)) {
        check_mpi(MPI_Irecv(outgoing + kTrialLength, kTrialLength, MPI_DOUBLE, before, 0,
                            ring.get(), requests.data()));
        check_mpi(MPI_Isend(outgoing, kTrialLength, MPI_DOUBLE, (comm.rank() + 1) % comm.size(), 0,
                            ring.get(), &requests[1]));
      }
      int done = 0;
      check_mpi(MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE));
      state.is_over = done != 0;
      if (state.is_over && !has_right_message())
        state.failure = "MPI changed what it was given to send";
    } catch (const Error& error) {
      state = {true, error.what()};
    }
    return state;
  });
  if (failure) {
    // An MPI may print complaints at its end about a receive that is still waiting.
    if (requests[0] != MPI_REQUEST_NULL) MPI_Cancel(requests.data());
    int ignored = 0;
    MPI_Testall(2, requests.data(), &ignored, MPI_STATUSES_IGNORE);
    *ring.place() = MPI_COMM_NULL;
    std::ignore = on_host.release();
  } else {
    unmark_in_flight(on_gpu.data());
  }
  return failure;
}

}  // namespace strake::detail
