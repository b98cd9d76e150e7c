// Ends a set-up on all ranks when its time is up or a rank cancels it, and tells a busy rank from a
// lost one.
//
// A rank looks at the clock and at its caller in check_for_stop(), in the collective error check,
// and while it waits. A stop travels as a failure does, through the error check. A busy rank may
// not reach that check for minutes, so ranks also send each other notices, which are empty
// messages: "stop", and a heartbeat four times in each peer_timeout. A notice restarts the timeout
// of a rank that waits. It is sent synchronously, so a rank that does not take it within the
// timeout is lost, and none is left in flight when the set-up ends. A short set-up sends none.
#pragma once

#include <strake/report.hpp>

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/stop_check.hpp"
#include "dist/runtime/host_communicator.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail {

/// The seconds between two looks. It is far below the 2 s within which a stop must take effect, and
/// long enough that the set-ups of a GPU end before the first.
constexpr double kSecondsBetweenLooks = 0.1;

/// What may end a set-up.
struct SetUpLimits {
  std::optional<double> seconds = {};
  double spent_seconds = 0;
  std::function<bool()> is_cancelled = {};  ///< This rank's. It may throw.
};

/// Why a set-up has ended early: time_limit or interrupted.
struct Stop {
  Status status;
  std::string message;
};

struct Watched {
  double seconds;  ///< The slowest rank's.
  std::optional<Stop> stop;
};

/// Collective. Runs a set-up, which should end with a collective call. If that is stopped, any
/// collective call or check_for_stop() in it throws. Other failures are thrown on all ranks.
Watched run_watched(HostCommunicator& comm, const SetUpLimits& limits,
                    const std::function<void()>& set_up);

/// The state of run_watched, for the communicator and for long calls. Its calls are local.
class SetUpWatch final : public StopCheck {
 public:
  SetUpWatch(HostCommunicator& comm, const SetUpLimits& limits);
  SetUpWatch(const SetUpWatch&) = delete;
  SetUpWatch& operator=(const SetUpWatch&) = delete;
  ~SetUpWatch() override;

  /// That of this thread's set-up, or null.
  static SetUpWatch* running() { return static_cast<SetUpWatch*>(StopCheck::current()); }
  /// The same, if it is on these ranks.
  static SetUpWatch* running_on(const HostCommunicator& comm);

  void check() override;
  void run(std::string_view library, double expected_seconds, std::function<void()> body) override;
  /// The failure that this rank must bring to an error check, if any.
  std::optional<Error> failure();
  /// For a rank that has waited so many seconds. Returns how many of them passed in silence.
  double while_waiting(double seconds);
  /// Takes the notices that have come, and sends any that is due.
  void exchange_notices(MPI_Comm ranks, std::optional<double> timeout_seconds);

  /// Whether anything would notice if this rank stopped looking.
  [[nodiscard]] bool needs_attention() const;
  /// Stops the set-up, and throws, if work of so many seconds would overrun the limit.
  void require_time_for(double seconds, std::string_view what);

 private:
  friend Watched run_watched(HostCommunicator&, const SetUpLimits&, const std::function<void()>&);

  /// Where the ranks have different reasons, the latest of these counts.
  enum class Reason { none, another_rank, lack_of_time, time_limit, cancelled, callback_failed };
  struct Notice {
    MPI_Request request;
    double waited = 0;
  };

  void look(bool is_busy);
  void ask_caller();
  void stop_for(Reason reason, const std::string& message);
  [[nodiscard]] double seconds_left() const;
  /// Ends the looking, and waits until this rank's notices have been taken.
  void close();
  /// Collective, after a failure. Nothing if that was no stop.
  std::optional<Stop> agree_on_stop();

  HostCommunicator& comm_;
  const SetUpLimits& limits_;
  StopCheck* outer_;
  Stopwatch clock_;
  Stopwatch since_look_;
  Stopwatch since_heartbeat_;
  Stopwatch since_heard_;
  Stopwatch since_exchange_;
  Reason reason_ = Reason::none;
  std::optional<Error> failure_;
  std::exception_ptr callbacks_exception_;
  std::vector<Notice> notices_;  ///< Those that have yet to be taken, the oldest first.
  bool is_busy_ = false;         ///< At the latest look, this rank was not waiting.
  bool must_announce_stop_ = false;
  bool is_closed_ = false;
};

}  // namespace strake::detail
