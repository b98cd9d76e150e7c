// Lets a set-up be stopped in the middle of its work on the host.
#pragma once

#include <functional>
#include <string_view>

namespace strake::detail {

/// Local, and about as cheap as reading the clock. A long host loop calls it at least every tenth
/// of a second. It throws if the running set-up must end, and shows the other ranks that this one
/// is alive. It does nothing outside a set-up, or on another thread than the set-up's, and it never
/// throws inside an OpenMP region. As with an allocation, check_errors() must come between it and
/// the next sum or exchange of a Communicator.
void check_for_stop();

/// Local. Runs a library's call on the host that has no such checks, and does not use MPI. A stop
/// abandons it, so the body must own all that it touches; dist/runtime/long_call.hpp has the rules.
void run_uninterruptible(std::string_view library, double expected_seconds,
                         std::function<void()> body);

/// What those two turn to.
class StopCheck {
 public:
  virtual ~StopCheck() = default;
  virtual void check() = 0;
  virtual void run(std::string_view library, double expected_seconds,
                   std::function<void()> body) = 0;

  /// That of this thread's set-up, or null.
  static StopCheck*& current();
};

}  // namespace strake::detail
