#include "dist/runtime/host_communicator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <new>
#include <utility>

#include "dist/runtime/set_up_watch.hpp"
#include "kernels/fail.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail {
namespace {

constexpr const char* kNoMpi = "MPI has been finalised, or this process was forked from a rank";

/// An error that every rank is already throwing.
class SharedError final : public Error {
 public:
  using Error::Error;
};

Error describe_current_exception() {
  try {
    throw;
  } catch (const SharedError&) {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, "out of memory on the host"};
  } catch (const std::exception& error) {
    return {ErrorCode::internal, error.what()};
  } catch (...) {
    return {ErrorCode::internal, "an exception of an unknown type"};
  }
}

using Bytes = std::vector<std::byte>;

/// Calls exchange(buffers), which posts requests and waits for them, and returns the buffers. If it
/// throws, the buffers are leaked on purpose: MPI cannot cancel the requests, and a late peer may
/// still complete them.
template <class Buffers, class Body>
Buffers with_request_buffers(Buffers buffers, Body exchange) {
  auto* const leaked_on_error = new Buffers(std::move(buffers));
  exchange(*leaked_on_error);
  return std::move(*std::unique_ptr<Buffers>(leaked_on_error));
}

/// Runs the collective that post(copy, request) starts on a copy of `values`, and copies the result
/// back. After a timeout, MPI is then left with no pointer into the caller's memory.
template <class Post>
void on_copy(HostCommunicator& comm, std::span<std::byte> values, Post post) {
  const Bytes result = with_request_buffers(Bytes(values.begin(), values.end()), [&](Bytes& copy) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(post(copy.data(), &request));
    comm.wait({&request, 1});
  });
  std::ranges::copy(result, values.begin());
}

/// Long messages are sent in pieces of this many bytes. 1 MiB keeps the staging copies small, and
/// is still long enough to amortise a message's latency.
constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;

/// The piece that starts at byte `first`. It is empty if `first` is past the end.
template <class Byte>
std::span<Byte> piece_of(std::span<Byte> bytes, std::size_t first) {
  const std::span<Byte> rest = bytes.subspan(std::min(first, bytes.size()));
  return rest.first(std::min(kPieceBytes, rest.size()));
}

}  // namespace

HostCommunicator::HostCommunicator(MPI_Comm communicator, std::optional<double> timeout_seconds)
    : timeout_seconds_(timeout_seconds) {
  require_mpi();
  if (!is_mpi_running()) fail(ErrorCode::invalid_argument, "{}", kNoMpi);
  if (communicator == MPI_COMM_NULL) fail(ErrorCode::invalid_argument, "the communicator is null");
  MPI_Comm_rank(communicator, &rank_);
  MPI_Comm_size(communicator, &size_);
  *communicator_.place() = with_request_buffers(MPI_Comm{MPI_COMM_NULL}, [&](MPI_Comm& duplicate) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Comm_idup(communicator, &duplicate, &request));
    wait({&request, 1});
  });
  MPI_Comm_set_errhandler(communicator_.get(), MPI_ERRORS_RETURN);
}

void HostCommunicator::check_deadline(double seconds) {
  if (SetUpWatch* watch = SetUpWatch::running_on(*this)) seconds = watch->while_waiting(seconds);
  if (!has_lost_peer_ && (!timeout_seconds_ || seconds <= *timeout_seconds_)) return;
  has_lost_peer_ = true;
  // Pending requests still use the communicator, and freeing it might wait for the lost rank.
  *communicator_.place() = MPI_COMM_NULL;
  fail(ErrorCode::communication,
       "rank {} waited {} s for another rank, which is lost or stuck; peer_timeout sets that time",
       rank_, timeout_seconds_.value_or(0));
}

void HostCommunicator::wait(std::span<MPI_Request> requests) {
  const Stopwatch waited;
  for (int done = 0;; check_deadline(waited.seconds())) {
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done,
                          MPI_STATUSES_IGNORE));
    if (done != 0) return;
  }
}

void HostCommunicator::progress() {
  if (has_lost_peer_) return;
  if (SetUpWatch* watch = SetUpWatch::running_on(*this))
    return watch->exchange_notices(communicator_.get(), timeout_seconds_);
  int has_message = 0;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_.get(), &has_message,
                       MPI_STATUS_IGNORE));
}

/// The MPI datatype and operation that reduce a RankStatus. They are created once and never freed.
struct HostCommunicator::StatusReduction {
  StatusReduction() {
    check_mpi(MPI_Type_contiguous(sizeof(RankStatus), MPI_BYTE, &type));
    check_mpi(MPI_Type_commit(&type));
    check_mpi(MPI_Op_create(combine, 1, &op));
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
  static void combine(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
    for (int i = 0; i < *count; ++i) {
      const RankStatus& a = static_cast<const RankStatus*>(in)[i];
      RankStatus& b = static_cast<RankStatus*>(in_out)[i];
      b = {a.sum + b.sum, std::max(a.max_count, b.max_count), std::fmax(a.max_real, b.max_real),
           std::min(a.first_failed, b.first_failed), a.failures + b.failures};
    }
  }

  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
};

HostCommunicator::RankStatus HostCommunicator::reduce_status(const Error* failure, RankStatus own) {
  if (!is_mpi_running()) throw SharedError(ErrorCode::invalid_argument, kNoMpi);
  check_deadline(0);
  static const StatusReduction reduction;
  std::optional<Error> stop;
  if (SetUpWatch* watch = SetUpWatch::running_on(*this); watch != nullptr && failure == nullptr) {
    stop = watch->failure();
    if (stop) failure = &*stop;
  }
  const bool failed = failure != nullptr;
  RankStatus all = own;
  all.first_failed = failed ? rank_ : size_;
  all.failures = failed ? 1 : 0;
  reduce(&all, 1, reduction.type, reduction.op);
  if (all.failures == 0) return all;

  struct {
    ErrorCode code;
    /// The length is fixed so that one broadcast suffices. A longer message is truncated.
    std::array<char, 8192> message;
  } report{};
  if (failed) {
    report.code = failure->code();
    std::string_view(failure->what()).copy(report.message.data(), report.message.size() - 1);
  }
  broadcast_bytes(&report, sizeof(report), all.first_failed);
  const std::string origin =
      all.failures == size_ ? "" : fmt::format(" (on rank {})", all.first_failed);
  throw SharedError(report.code, report.message.data() + origin);
}

void HostCommunicator::share_current_exception() {
  const Error failure = describe_current_exception();
  try {
    if (failure.code() != ErrorCode::communication) reduce_status(&failure, {});
  } catch (const SharedError&) {
    throw;
  } catch (const Error& second_failure) {
    fail(ErrorCode::communication, "{}; then {}", failure.what(), second_failure.what());
  }
  throw Error(failure);
}

void HostCommunicator::reduce(void* values, std::size_t count, MPI_Datatype type, MPI_Op op) {
  if (size_ == 1) return;
  int each = 0;
  check_mpi(MPI_Type_size(type, &each));
  on_copy(*this, {static_cast<std::byte*>(values), count * each},
          [&](void* copy, MPI_Request* request) {
            return MPI_Iallreduce(MPI_IN_PLACE, copy, static_cast<int>(count), type, op,
                                  communicator_.get(), request);
          });
}

void HostCommunicator::sum_each(std::span<double> values) {
  check_errors();
  reduce(values.data(), values.size(), MPI_DOUBLE, MPI_SUM);
}

void HostCommunicator::max_each(std::span<Count> values) {
  check_errors();
  reduce(values.data(), values.size(), MPI_INT64_T, MPI_MAX);
}

void HostCommunicator::broadcast_bytes(void* bytes, std::size_t count, int root) {
  for (std::size_t first = 0; first < count; first += kPieceBytes) {
    const auto piece = piece_of(std::span(static_cast<std::byte*>(bytes), count), first);
    on_copy(*this, piece, [&](void* copy, MPI_Request* request) {
      return MPI_Ibcast(copy, static_cast<int>(piece.size()), MPI_BYTE, root, communicator_.get(),
                        request);
    });
  }
}

std::string HostCommunicator::broadcast(std::string text) {
  text.resize(broadcast(text.size()));
  check_errors();
  broadcast_bytes(text.data(), text.size(), 0);
  return text;
}

void HostCommunicator::require_same(const std::string& text, std::string_view what) {
  if (size_ == 1) return;
  const std::string first = broadcast(text);
  if (first != text) {
    fail(ErrorCode::invalid_argument, "the ranks disagree on {}: {} against the first rank's {}",
         what, text, first);
  }
}

void HostCommunicator::gather_bytes(const void* mine, void* all, std::size_t each) {
  check_errors();
  const std::span gathered(static_cast<std::byte*>(all), each * size_);
  std::copy_n(static_cast<const std::byte*>(mine), each, gathered.data() + each * rank_);
  on_copy(*this, gathered, [&](void* copy, MPI_Request* request) {
    return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, copy, static_cast<int>(each), MPI_BYTE,
                          communicator_.get(), request);
  });
}

/// This is the non-blocking consensus protocol (NBX), which PETSc's manual page for
/// PetscCommBuildTwoSided credits to Hoefler, Siebert and Lumsdaine, "Scalable Communication
/// Protocols for Dynamic Sparse Data Exchange" (2010). A rank enters a non-blocking barrier once
/// all its synchronous sends have been received, so no message is in flight when the barrier
/// completes.
std::vector<Count> HostCommunicator::exchange_sizes(
    const std::vector<std::span<const std::byte>>& sends) {
  // Tag 0 is taken by the payloads in exchange_bytes.
  constexpr int kTag = 1;
  MPI_Comm ranks = communicator_.get();
  std::vector<Count> outgoing(size_);
  std::vector<Count> incoming(size_);
  std::vector<MPI_Request> requests;
  requests.reserve(std::ranges::count_if(sends, [](const auto& part) { return !part.empty(); }) +
                   1);
  check_errors();
  with_request_buffers(std::move(outgoing), [&](std::vector<Count>& sizes) {
    for (int r = 0; r < size_; ++r) {
      sizes[r] = static_cast<Count>(sends[r].size());
      if (sizes[r] > 0)
        check_mpi(MPI_Issend(&sizes[r], 1, MPI_INT64_T, r, kTag, ranks, &requests.emplace_back()));
    }
    const Stopwatch waited;
    for (bool is_in_barrier = false;; check_deadline(waited.seconds())) {
      int has_message = 0;
      MPI_Status from;
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, kTag, ranks, &has_message, &from));
      if (has_message != 0) {
        check_mpi(MPI_Recv(&incoming[from.MPI_SOURCE], 1, MPI_INT64_T, from.MPI_SOURCE, kTag, ranks,
                           MPI_STATUS_IGNORE));
      }
      int done = 0;
      check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done,
                            MPI_STATUSES_IGNORE));
      if (done == 0) continue;
      if (std::exchange(is_in_barrier, true)) return;
      check_mpi(MPI_Ibarrier(ranks, &requests.emplace_back()));
    }
  });
  return incoming;
}

/// Each round moves the next piece of every message.
void HostCommunicator::exchange_bytes(const std::vector<std::span<const std::byte>>& sends,
                                      const std::vector<std::span<std::byte>>& receives) {
  struct Copies {
    Bytes out;
    Bytes in;
  };
  std::vector<Copies> staging(size_);
  std::size_t longest = 0;
  for (int r = 0; r < size_; ++r) {
    staging[r] = {Bytes(piece_of(sends[r], 0).size()), Bytes(piece_of(receives[r], 0).size())};
    longest = std::max({longest, sends[r].size(), receives[r].size()});
  }
  check_errors();
  with_request_buffers(std::move(staging), [&](std::vector<Copies>& copies) {
    for (std::size_t first = 0; first < longest; first += kPieceBytes) {
      std::vector<MPI_Request> requests;
      for (int r = 0; r < size_; ++r) {
        if (const auto piece = piece_of(receives[r], first); !piece.empty()) {
          check_mpi(MPI_Irecv(copies[r].in.data(), static_cast<int>(piece.size()), MPI_BYTE, r, 0,
                              communicator_.get(), &requests.emplace_back()));
        }
        if (const auto piece = piece_of(sends[r], first); !piece.empty()) {
          std::ranges::copy(piece, copies[r].out.begin());
          check_mpi(MPI_Isend(copies[r].out.data(), static_cast<int>(piece.size()), MPI_BYTE, r, 0,
                              communicator_.get(), &requests.emplace_back()));
        }
      }
      wait(requests);
      for (int r = 0; r < size_; ++r) {
        const auto piece = piece_of(receives[r], first);
        std::copy_n(copies[r].in.begin(), piece.size(), piece.begin());
      }
    }
  });
}

std::string HostCommunicator::send(int sender, int receiver, std::string text) {
  const Count length = max(rank_ == sender ? static_cast<Count>(text.size()) : 0);
  if (sender == receiver) return rank_ == receiver ? text : "";
  std::string received(rank_ == receiver ? length : 0, '\0');
  std::vector<std::span<const std::byte>> sends(size_);
  std::vector<std::span<std::byte>> receives(size_);
  if (rank_ == sender) sends[receiver] = std::as_bytes(std::span(text));
  receives[sender] = std::as_writable_bytes(std::span(received));
  exchange_bytes(sends, receives);
  return received;
}

void HostCommunicator::duplicate_into(MpiHandle& handle) {
  check_errors();
  check_mpi(MPI_Comm_dup(communicator_.get(), handle.place()));
}

void HostCommunicator::split_by_host_into(MpiHandle& handle) {
  check_errors();
  check_mpi(MPI_Comm_split_type(communicator_.get(), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL,
                                handle.place()));
}

}  // namespace strake::detail
