#include "dist/runtime/set_up_watch.hpp"

#include <omp.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "dist/runtime/host_messages.hpp"
#include "dist/runtime/long_call.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Hides the watch while it lives, from code that is no part of the set-up.
class Unwatched {
 public:
  Unwatched() = default;
  Unwatched(const Unwatched&) = delete;
  Unwatched& operator=(const Unwatched&) = delete;
  ~Unwatched() { StopCheck::current() = hidden_; }

 private:
  StopCheck* hidden_ = std::exchange(StopCheck::current(), nullptr);
};

/// Returns whether any had come.
bool take_notices(MPI_Comm ranks, int tag) {
  for (bool has_any = false;; has_any = true) {
    int has_message = 0;
    MPI_Status from;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, ranks, &has_message, &from));
    if (has_message == 0) return has_any;
    check_mpi(MPI_Recv(nullptr, 0, MPI_BYTE, from.MPI_SOURCE, tag, ranks, MPI_STATUS_IGNORE));
  }
}

}  // namespace

SetUpWatch::SetUpWatch(HostCommunicator& comm, const SetUpLimits& limits)
    : comm_(comm), limits_(limits), outer_(std::exchange(StopCheck::current(), this)) {}

SetUpWatch::~SetUpWatch() { StopCheck::current() = outer_; }

SetUpWatch* SetUpWatch::running_on(const HostCommunicator& comm) {
  SetUpWatch* watch = running();
  return watch != nullptr && &watch->comm_ == &comm ? watch : nullptr;
}

double SetUpWatch::seconds_left() const {
  return limits_.seconds.value_or(std::numeric_limits<double>::infinity()) - limits_.spent_seconds -
         clock_.seconds();
}

bool SetUpWatch::needs_attention() const {
  return limits_.seconds || limits_.is_cancelled || comm_.size() > 1;
}

void SetUpWatch::stop_for(Reason reason, const std::string& message) {
  if (reason <= reason_) return;
  // Each rank sees the time limit on its own clock.
  must_announce_stop_ =
      must_announce_stop_ ||
      (reason_ == Reason::none && reason != Reason::another_rank && reason != Reason::time_limit);
  reason_ = reason;
  failure_.emplace(ErrorCode::callback, message);
}

void SetUpWatch::ask_caller() {
  if (!limits_.is_cancelled) return;
  const Unwatched unwatched;
  try {
    if (limits_.is_cancelled()) stop_for(Reason::cancelled, "the set-up was stopped");
  } catch (...) {
    // It must not leave a wait, whose requests are pending.
    callbacks_exception_ = std::current_exception();
    stop_for(Reason::callback_failed, "the monitor failed");
  }
}

void SetUpWatch::look(bool is_busy) {
  if (is_closed_ || since_look_.seconds() < kSecondsBetweenLooks) return;
  if (reason_ == Reason::none) ask_caller();
  if (seconds_left() <= 0) {
    stop_for(Reason::time_limit, fmt::format("the time limit of {} s was reached in the set-up",
                                             limits_.seconds.value_or(0)));
  }
  is_busy_ = is_busy;
  if (comm_.size() > 1) comm_.progress();
  is_busy_ = false;
  since_look_ = {};
}

void SetUpWatch::exchange_notices(MPI_Comm ranks, std::optional<double> timeout_seconds) {
  if (take_notices(ranks, kHeartbeatTag)) since_heard_ = {};
  if (take_notices(ranks, kStopTag) && !is_closed_)
    stop_for(Reason::another_rank, "another rank has stopped the set-up");

  // A long gap does not count, since all ranks may have spent it in a library's call.
  const double gap =
      std::min(std::exchange(since_exchange_, {}).seconds(), 2 * kSecondsBetweenLooks);
  std::erase_if(notices_, [gap](Notice& notice) {
    notice.waited += gap;
    int is_taken = 0;
    check_mpi(MPI_Test(&notice.request, &is_taken, MPI_STATUS_IGNORE));
    return is_taken != 0;
  });
  if (!notices_.empty()) {
    const Unwatched unwatched;  // The notices of other ranks must not excuse this one.
    comm_.check_deadline(notices_.front().waited);
  }

  const bool stops = std::exchange(must_announce_stop_, false);
  if (!stops && !(is_busy_ && timeout_seconds && 4 * since_heartbeat_.seconds() > *timeout_seconds))
    return;
  since_heartbeat_ = {};
  for (int r = 0; r < comm_.size(); ++r) {
    if (r == comm_.rank()) continue;
    check_mpi(MPI_Issend(nullptr, 0, MPI_BYTE, r, stops ? kStopTag : kHeartbeatTag, ranks,
                         &notices_.emplace_back().request));
  }
}

std::optional<Error> SetUpWatch::failure() {
  look(true);
  return failure_;
}

void SetUpWatch::check() {
  if (omp_get_level() == 0) {
    if (const std::optional<Error> error = failure()) throw Error(*error);
    return;
  }
  try {
    look(true);
  } catch (const Error&) {
    // The communicator remembers a lost peer, and throws at its next call.
    return;
  }
}

void SetUpWatch::run(std::string_view library, double expected_seconds,
                     std::function<void()> body) {
  run_long_call(comm_, {library, expected_seconds}, std::move(body));
}

double SetUpWatch::while_waiting(double seconds) {
  // Most waits take microseconds, and are spared the probes.
  constexpr double kShortWait = 1e-3;
  if (seconds < kShortWait) return seconds;
  look(false);
  comm_.progress();
  return std::min(seconds, since_heard_.seconds());
}

void SetUpWatch::require_time_for(double seconds, std::string_view what) {
  const double left = seconds_left();
  if (seconds <= left) return;
  stop_for(Reason::lack_of_time,
           fmt::format("the time limit of {} s leaves {:.3g} s, and {} would take {:.3g} s or more",
                       limits_.seconds.value_or(0), std::max(left, 0.0), what, seconds));
  if (comm_.size() > 1) comm_.progress();
  throw Error(ErrorCode::callback, "the set-up was stopped");
}

void SetUpWatch::close() {
  is_closed_ = true;
  while (!notices_.empty() && !comm_.has_lost_peer()) comm_.progress();
}

std::optional<Stop> SetUpWatch::agree_on_stop() {
  const std::string own_message = failure_ ? failure_->what() : "";
  failure_.reset();
  // A rank takes notices while it waits here, so none is in flight once all have come.
  const auto reason = static_cast<Reason>(comm_.max(static_cast<Count>(reason_)));
  if (reason == Reason::none) return {};
  comm_.collectively([&] {
    if (callbacks_exception_) std::rethrow_exception(callbacks_exception_);
  });
  const Count first = comm_.min(reason_ == reason ? comm_.rank() : comm_.size());
  return Stop{reason == Reason::cancelled ? Status::interrupted : Status::time_limit,
              comm_.broadcast(comm_.send(static_cast<int>(first), 0, own_message))};
}

Watched run_watched(HostCommunicator& comm, const SetUpLimits& limits,
                    const std::function<void()>& set_up) {
  SetUpWatch watch(comm, limits);
  try {
    try {
      set_up();
    } catch (...) {
      comm.collectively([] { throw; });
    }
    watch.close();
    return {comm.max(watch.clock_.seconds()), std::nullopt};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::communication) throw;
    watch.close();
    std::optional<Stop> stop = watch.agree_on_stop();
    if (!stop || error.code() == ErrorCode::device) throw;
    return {comm.max(watch.clock_.seconds()), std::move(stop)};
  }
}

}  // namespace strake::detail
