// Calls of other libraries that cannot be interrupted, such as an ordering or a factorisation.
//
// Such a call runs on a thread of its own, while the caller's thread goes on looking for a stop and
// for lost ranks. On either, the call is abandoned: the caller gets an exception at once, and the
// call runs on to its end. Libraries keep global state, so the next call of that library waits for
// it. So do MPI_Finalize and the exit of the process.
#pragma once

#include <functional>
#include <string_view>

#include "dist/runtime/runtime.hpp"

namespace strake::detail {

struct LongCall {
  std::string_view library;  ///< Such as "MUMPS".
  /// A low estimate, since the call is not begun if the time limit leaves less. A call that is
  /// expected to take under 2 ms gets no thread, unless it involves other ranks.
  double expected_seconds = 0;
  /// All the runtime's ranks make the call together, and it uses MPI, even on one rank. It can then
  /// be abandoned only under MPI_THREAD_MULTIPLE. Otherwise it is local, and must not use MPI.
  bool is_collective = false;
};

/// Local. Whether MPI, which must be running, has the level MPI_THREAD_MULTIPLE.
bool has_multithreaded_mpi();

/// Runs body(), with the runtime's GPU current, and throws what that throws. A collective call
/// begins and ends with an error check.
///
/// The body may outlive everything else, so it must own all that it touches, as by a shared_ptr. It
/// may be destroyed on its thread, so neither it nor what it owns may use the runtime's devices.
void run_long_call(Runtime& runtime, const LongCall& call, std::function<void()> body);
/// The same for a body that needs no GPU.
void run_long_call(HostCommunicator& comm, const LongCall& call, std::function<void()> body);

/// Local, and for destructors. Runs body() now or, if the library has an abandoned call running, on
/// that call's thread when it has ended.
void after_abandoned_call(std::string_view library, std::function<void()> body);

/// Local. Whether any abandoned call is still running.
bool is_abandoned_call_running();

}  // namespace strake::detail
