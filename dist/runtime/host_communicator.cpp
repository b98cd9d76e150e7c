#include "dist/runtime/host_communicator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>
#include <thread>
#include <utility>

#include "dist/runtime/host_messages.hpp"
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

/// Runs the collective that post(copy, request) starts on a copy of `values`, and copies the result
/// back. After a timeout, MPI is then left with no pointer into the caller's memory.
template <class Post>
void on_copy(HostCommunicator& comm, std::span<std::byte> values, Post post,
             const std::function<void()>& meanwhile = {}) {
  const MessageBytes result =
      with_request_buffers(MessageBytes(values.begin(), values.end()), [&](MessageBytes& copy) {
        MPI_Request request = MPI_REQUEST_NULL;
        check_mpi(post(copy.data(), &request));
        comm.wait({&request, 1}, meanwhile);
      });
  std::ranges::copy(result, values.begin());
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
  if (why_lost_) give_up(*why_lost_);
  if (!timeout_seconds_ || seconds <= *timeout_seconds_) return;
  give_up(fmt::format(
      "rank {} waited {} s for another rank, which is lost or stuck; peer_timeout sets that time",
      rank_, *timeout_seconds_));
}

void HostCommunicator::give_up(const std::string& why) {
  if (!why_lost_) why_lost_ = why;
  // Pending requests still use the communicator, and freeing it might wait for the lost rank.
  *communicator_.place() = MPI_COMM_NULL;
  fail(ErrorCode::communication, "{}", *why_lost_);
}

void HostCommunicator::wait(std::span<MPI_Request> requests,
                            const std::function<void()>& meanwhile) {
  const Stopwatch waited;
  for (int done = 0;; check_deadline(waited.seconds())) {
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done,
                          MPI_STATUSES_IGNORE));
    if (done != 0) return;
    if (meanwhile) meanwhile();
    // MPICH never gives up the core, and the rank that is awaited may be waiting for that very one.
    constexpr double kSecondsToSpin = 20e-6;
    if (waited.seconds() > kSecondsToSpin) std::this_thread::yield();
  }
}

void HostCommunicator::progress() {
  if (has_lost_peer()) return;
  if (SetUpWatch* watch = SetUpWatch::running_on(*this))
    return watch->exchange_notices(communicator_.get(), timeout_seconds_);
  int has_message = 0;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_.get(), &has_message,
                       MPI_STATUS_IGNORE));
}

/// The MPI datatype and operation that reduce a RankStatus. They last for one reduction, since
/// MPICH complains at its end of any that have not been freed.
struct HostCommunicator::StatusReduction {
  StatusReduction() {
    check_mpi(MPI_Type_contiguous(sizeof(RankStatus), MPI_BYTE, &type));
    check_mpi(MPI_Type_commit(&type));
    check_mpi(MPI_Op_create(combine, 1, &op));
  }
  StatusReduction(const StatusReduction&) = delete;
  StatusReduction& operator=(const StatusReduction&) = delete;
  ~StatusReduction() {
    MPI_Op_free(&op);
    MPI_Type_free(&type);
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
  static void combine(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
    for (int i = 0; i < *count; ++i) {
      const RankStatus& a = static_cast<const RankStatus*>(in)[i];
      RankStatus& b = static_cast<RankStatus*>(in_out)[i];
      b.sum += a.sum;
      b.max_real = std::fmax(a.max_real, b.max_real);
      for (std::size_t k = 0; k < RankStatus::kCarried; ++k) {
        b.maxima[k] = std::max(a.maxima[k], b.maxima[k]);
        b.sums[k] += a.sums[k];
      }
      b.first_failed = std::min(a.first_failed, b.first_failed);
      b.failures += a.failures;
    }
  }

  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
};

void HostCommunicator::require_peers() {
  if (!is_mpi_running()) throw SharedError(ErrorCode::invalid_argument, kNoMpi);
  check_deadline(0);
}

HostCommunicator::RankStatus HostCommunicator::reduce_status(
    const Error* failure, RankStatus own, const std::function<void()>& meanwhile) {
  require_peers();
  const StatusReduction reduction;
  const std::function<void()> while_failed = [this] { turn_away(); };
  const auto& while_waiting = failure != nullptr ? while_failed : meanwhile;
  std::optional<Error> stop;
  if (SetUpWatch* watch = SetUpWatch::running_on(*this); watch != nullptr && failure == nullptr) {
    stop = watch->failure();
    if (stop) failure = &*stop;
  }
  const bool failed = failure != nullptr;
  RankStatus all = own;
  all.first_failed = failed ? rank_ : size_;
  all.failures = failed ? 1 : 0;
  reduce(&all, 1, reduction.type, reduction.op, while_waiting);
  is_odd_check_ = !is_odd_check_;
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

void HostCommunicator::reduce(void* values, std::size_t count, MPI_Datatype type, MPI_Op op,
                              const std::function<void()>& meanwhile) {
  if (size_ == 1) return;
  int each = 0;
  check_mpi(MPI_Type_size(type, &each));
  on_copy(
      *this, {static_cast<std::byte*>(values), count * each},
      [&](void* copy, MPI_Request* request) {
        return MPI_Iallreduce(MPI_IN_PLACE, copy, static_cast<int>(count), type, op,
                              communicator_.get(), request);
      },
      meanwhile);
}

void HostCommunicator::sum_each(std::span<double> values) {
  if (values.size() > RankStatus::kCarried) {
    check_errors();
    return reduce(values.data(), values.size(), MPI_DOUBLE, MPI_SUM);
  }
  RankStatus own;
  std::ranges::copy(values, own.sums.begin());
  std::copy_n(reduce_status(nullptr, own).sums.begin(), values.size(), values.begin());
}

void HostCommunicator::max_each(std::span<Count> values) {
  if (values.size() > RankStatus::kCarried) {
    check_errors();
    return reduce(values.data(), values.size(), MPI_INT64_T, MPI_MAX);
  }
  RankStatus own;
  std::ranges::copy(values, own.maxima.begin());
  std::copy_n(reduce_status(nullptr, own).maxima.begin(), values.size(), values.begin());
}

void HostCommunicator::broadcast_checked(std::span<std::byte> bytes) {
  RankStatus own;
  if (bytes.size() > sizeof(own.maxima)) {
    check_errors();
    return broadcast_bytes(bytes.data(), bytes.size(), 0);
  }
  // The other ranks give the least integer, so each maximum is the first rank's word.
  own.maxima.fill(std::numeric_limits<Count>::min());
  if (rank_ == 0) std::memcpy(own.maxima.data(), bytes.data(), bytes.size());
  std::memcpy(bytes.data(), reduce_status(nullptr, own).maxima.data(), bytes.size());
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
  if (!text.empty()) broadcast_checked(std::as_writable_bytes(std::span(text)));
  return text;
}

void HostCommunicator::require_same(const std::string& text, std::string_view what) {
  if (size_ == 1) return;
  const auto hash = std::bit_cast<Count>(std::hash<std::string>()(text));
  std::array bounds{hash, ~hash};
  max_each(bounds);
  if (bounds[0] == ~bounds[1]) return;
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
