// The MPI transport for sums and halo exchanges. On the CPU, MPI uses the vectors' own memory. On a
// GPU, the data goes through staging buffers.
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <array>
#include <cstdlib>
#include <string>
#include <utility>

#include "dist/runtime/transports.hpp"
#include "kernels/buffer.hpp"
#include "kernels/in_flight.hpp"

namespace strake::detail {
namespace {

/// What a transport shares with its exchanges.
struct Link {
  HostCommunicator& comm;
  Device& device;
  MPI_Comm communicator;
  Staging staging;
};

class MpiExchange final : public Exchange {
 public:
  MpiExchange(const Link& link, Routes given, std::size_t element_bytes, const void* outgoing,
              void* incoming)
      : Exchange(std::move(given)),
        link_(link),
        element_bytes_(element_bytes),
        outgoing_(outgoing),
        incoming_(incoming),
        staged_out_(stage(routes().sends)),
        staged_in_(stage(routes().receives)),
        requests_(routes().sends.size() + routes().receives.size(), MPI_REQUEST_NULL) {}

  void start() override {
    if (!link_.staging) return post(outgoing_, incoming_);
    link_.device.order(Stream::main, Stream::side);
    link_.device.copy(staged_out_.data(), outgoing_, staged_out_.bytes(), Stream::side);
  }

  void finish() override {
    if (!link_.staging) return wait();
    // The local product is already enqueued, and runs while the host does this.
    link_.device.wait(Stream::side);
    post(staged_out_.data(), staged_in_.data());
    wait();
    link_.device.copy(incoming_, staged_in_.data(), staged_in_.bytes(), Stream::side);
    link_.device.order(Stream::side, Stream::main);
  }

 private:
  [[nodiscard]] Buffer<std::byte> stage(const std::vector<Message>& messages) const {
    if (!link_.staging || messages.empty()) return {};
    return {link_.device, elements_in(messages) * static_cast<Count>(element_bytes_),
            *link_.staging};
  }

  void wait() {
    link_.comm.wait(requests_);
    for (const void* address : std::exchange(in_flight_, {})) unmark_in_flight(address);
  }

  void post(const void* from, void* to) {
    in_flight_ = {elements_in(routes().sends) > 0 ? from : nullptr,
                  elements_in(routes().receives) > 0 ? to : nullptr};
    for (const void* address : in_flight_) mark_in_flight(address);
    // Messages are counted in elements, since their length in bytes might overflow an int.
    MPI_Datatype type = MPI_DATATYPE_NULL;
    check_mpi(MPI_Type_contiguous(static_cast<int>(element_bytes_), MPI_BYTE, &type));
    check_mpi(MPI_Type_commit(&type));
    MPI_Request* request = requests_.data();
    for (const Message& message : routes().receives) {
      check_mpi(MPI_Irecv(static_cast<std::byte*>(to) + message.first * element_bytes_,
                          message.count, type, message.rank, 0, link_.communicator, request++));
    }
    for (const Message& message : routes().sends) {
      check_mpi(MPI_Isend(static_cast<const std::byte*>(from) + message.first * element_bytes_,
                          message.count, type, message.rank, 0, link_.communicator, request++));
    }
    check_mpi(MPI_Type_free(&type));  // MPI keeps it alive for the pending messages.
  }

  const Link& link_;
  std::size_t element_bytes_;
  const void* outgoing_;
  void* incoming_;
  Buffer<std::byte> staged_out_;
  Buffer<std::byte> staged_in_;
  std::vector<MPI_Request> requests_;
  std::array<const void*, 2> in_flight_{};
};

class MpiTransport final : public Communicator {
 public:
  MpiTransport(HostCommunicator& comm, Device& device, Staging staging)
      : link_{comm, device, MPI_COMM_NULL, staging},
        host_sums_(device, staging ? kMostSums : 0, Placement::pinned) {
    // A separate communicator ensures that a failed rank's error check on the host communicator can
    // never be matched with a sum.
    comm.duplicate_into(communicator_);
    link_.communicator = communicator_.get();
  }

  ~MpiTransport() override {
    // Pending requests still use the communicator, and freeing it might wait for the lost rank.
    if (link_.comm.has_lost_peer()) *communicator_.place() = MPI_COMM_NULL;
  }

  [[nodiscard]] int size() const override { return link_.comm.size(); }
  [[nodiscard]] bool is_recordable() const override { return false; }
  bool any(bool flag) override { return link_.comm.any(flag); }

  void sum(double* values, int count) override {
    start_sum(values, count);
    finish_sum();
  }

  void start_sum(double* values, int count) override {
    summed_ = {values, static_cast<std::size_t>(count)};
    if (link_.staging) {
      link_.device.copy(host_sums_.data(), values, summed_.size_bytes(), Stream::main);
      link_.device.wait();
    }
    mark_in_flight(sum_buffer());
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, sum_buffer(), count, MPI_DOUBLE, MPI_SUM,
                             link_.communicator, &sum_request_));
  }

  void finish_sum() override {
    link_.comm.wait({&sum_request_, 1});
    unmark_in_flight(sum_buffer());
    if (link_.staging)
      link_.device.copy(summed_.data(), host_sums_.data(), summed_.size_bytes(), Stream::main);
  }

  std::unique_ptr<Exchange> connect(const Routes& routes, std::size_t element_bytes,
                                    const void* outgoing, void* incoming) override {
    return std::make_unique<MpiExchange>(link_, routes, element_bytes, outgoing, incoming);
  }

 private:
  double* sum_buffer() { return link_.staging ? host_sums_.data() : summed_.data(); }

  MpiHandle communicator_;
  Link link_;
  Buffer<double> host_sums_;
  std::span<double> summed_;
  MPI_Request sum_request_ = MPI_REQUEST_NULL;
};

}  // namespace

bool mpi_takes_device_pointers() {
#if defined(MPIX_GPU_SUPPORT_CUDA)
  int is_supported = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported) == MPI_SUCCESS &&
         is_supported != 0;
#elif defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  // Open MPI 4 reports how it was built, even if CUDA is turned off at run time. Open MPI 5 says
  // yes with a UCX that lacks CUDA, and then crashes, which no trial could survive.
  const char* setting = std::getenv("OMPI_MCA_opal_cuda_support");
  const bool is_turned_on =
      setting != nullptr && (setting == std::string("1") || setting == std::string("true"));
  if (!is_turned_on || OMPI_MAJOR_VERSION >= 5) return false;
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

std::unique_ptr<Communicator> open_mpi_transport(HostCommunicator& comm, Device& device,
                                                 Staging staging) {
  return std::make_unique<MpiTransport>(comm, device, staging);
}

}  // namespace strake::detail
