// SIGTERM, SIGUSR1 and SIGINT as requests to stop in good order.
#pragma once

#include <atomic>
#include <csignal>

namespace strake::cli {

inline std::atomic<bool> stop_was_signalled = false;

/// A second SIGINT ends the process at once.
inline void note_stop_signals() {
  for (const int number : {SIGTERM, SIGUSR1, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = [](int /*number*/) { stop_was_signalled = true; };
    action.sa_flags = static_cast<int>(SA_RESTART | (number == SIGINT ? SA_RESETHAND : 0));
    sigaction(number, &action, nullptr);
  }
}

}  // namespace strake::cli
