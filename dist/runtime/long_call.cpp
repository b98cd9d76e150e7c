#include "dist/runtime/long_call.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <limits>
#include <mutex>
#include <thread>

#include "dist/runtime/set_up_watch.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Starting a thread takes a few per cent of this, and an estimate that is 500 times too low still
/// delays a stop by only a second.
constexpr double kShortCall = 0.002;

/// The thread of one call.
struct Worker {
  std::string library;
  std::deque<std::function<void()>> bodies;  ///< Those that it has yet to begin.
  pid_t process = getpid();
  bool has_started = false;
  bool has_ended = false;
  bool has_lost_peer = false;  ///< It may then never end.
  std::exception_ptr failure = nullptr;
};

/// What the threads share. The mutex guards the workers' members too.
struct Workers {
  std::mutex mutex;
  std::condition_variable change;
  std::vector<std::shared_ptr<Worker>> abandoned;

  /// The library's abandoned worker, or null if none is running.
  Worker* running_for(std::string_view library) {
    std::erase_if(abandoned, [](const auto& worker) { return worker->has_ended; });
    const auto found = std::ranges::find_if(
        abandoned, [&](const auto& worker) { return worker->library == library; });
    return found != abandoned.end() ? found->get() : nullptr;
  }

  /// Waits for the condition until the next look is due, and returns whether it holds.
  template <class Condition>
  bool wait_briefly(Condition holds) {
    std::unique_lock lock(mutex);
    return change.wait_for(lock, std::chrono::duration<double>(kSecondsBetweenLooks), holds);
  }
};

/// They are never destroyed, since a thread may outlive the static objects.
Workers& workers() {
  static auto* const all = new Workers;
  return *all;
}

void run_bodies(Worker& worker) {
  std::unique_lock lock(workers().mutex);
  worker.has_started = true;
  workers().change.notify_all();
  while (!worker.bodies.empty()) {
    std::function<void()> body = std::move(worker.bodies.front());
    worker.bodies.pop_front();
    lock.unlock();
    try {
      body();
    } catch (...) {
      worker.failure = std::current_exception();
    }
    body = nullptr;
    lock.lock();
  }
  worker.has_ended = true;
  workers().change.notify_all();
}

std::shared_ptr<Worker> start(Device* device, std::string_view library,
                              std::function<void()> body) {
  auto worker = std::make_shared<Worker>(Worker{std::string(library), {}});
  worker->bodies.push_back(std::move(body));
  std::thread([worker, device, threads = omp_get_max_threads()] {
    omp_set_num_threads(threads);
    try {
      if (device != nullptr) device->make_current();
    } catch (...) {
      worker->failure = std::current_exception();
      worker->bodies.clear();
    }
    run_bodies(*worker);
  }).detach();
  // The device must not be destroyed before the thread has done with it.
  std::unique_lock lock(workers().mutex);
  workers().change.wait(lock, [&] { return worker->has_started; });
  return worker;
}

void wait_for_abandoned_calls() {
  std::unique_lock lock(workers().mutex);
  workers().change.wait(lock, [] {
    return std::ranges::all_of(workers().abandoned, [](const auto& worker) {
      return worker->has_ended || worker->has_lost_peer || worker->process != getpid();
    });
  });
}

/// MPI and the libraries must not be torn down under a running call. MPI_Finalize begins by
/// deleting the attributes of MPI_COMM_SELF.
void hold_back_finalisation() {
  std::atexit(wait_for_abandoned_calls);
  const auto on_delete = [](MPI_Comm /*ranks*/, int /*key*/, void* /*value*/, void* /*extra*/) {
    wait_for_abandoned_calls();
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr));
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
}

void abandon(std::shared_ptr<Worker> worker, bool has_lost_peer) {
  {
    const std::scoped_lock lock(workers().mutex);
    worker->has_lost_peer = has_lost_peer;
    workers().abandoned.push_back(std::move(worker));
  }
  static std::once_flag once;
  std::call_once(once, hold_back_finalisation);
}

/// Waits briefly for the library's abandoned call, if it has one.
bool is_free(std::string_view library) {
  return workers().wait_briefly([&] {
    const Worker* worker = workers().running_for(library);
    if (worker != nullptr && (worker->has_lost_peer || worker->process != getpid())) {
      fail(ErrorCode::unavailable, "{} cannot be used, since {} in the middle of a call to it",
           library, worker->has_lost_peer ? "a rank was lost" : "this process was forked");
    }
    return worker == nullptr;
  });
}

/// Looks for a stop, and returns the largest value of the ranks in the call. `peers` is null if
/// this is the only one. Since the ranks meet at each look, a frozen one times out, and a stop
/// reaches all of them in the same error check.
double largest(HostCommunicator* peers, double value) {
  if (peers != nullptr) return peers->max(value);
  check_for_stop();
  return value;
}

/// Waits until the call has ended on all its ranks, or abandons it.
void await(const std::shared_ptr<Worker>& worker, HostCommunicator* peers) {
  try {
    for (bool is_running = true; is_running;) {
      const bool has_ended = workers().wait_briefly([&] { return worker->has_ended; });
      if (has_ended && worker->failure) std::rethrow_exception(worker->failure);
      is_running = largest(peers, has_ended ? 0 : 1) > 0;
    }
  } catch (...) {
    abandon(worker, peers != nullptr && peers->has_lost_peer());
    throw;
  }
}

void run_with(HostCommunicator& comm, Device* device, const LongCall& call,
              std::function<void()> body) {
  const bool has_peers = call.is_collective && comm.size() > 1;
  HostCommunicator* peers = has_peers ? &comm : nullptr;
  constexpr double kNotYet = std::numeric_limits<double>::infinity();
  double seconds = kNotYet;
  while (seconds == kNotYet)
    seconds = largest(peers, is_free(call.library) ? call.expected_seconds : kNotYet);
  SetUpWatch* watch = SetUpWatch::running();
  const bool is_long = seconds >= kShortCall;
  if (is_long && watch != nullptr) {
    watch->require_time_for(seconds, call.library);
    if (has_peers) comm.check_errors();  // Their clocks differ.
  }

  const bool wants_thread = has_peers || (is_long && watch != nullptr && watch->needs_attention());
  if (!wants_thread || (call.is_collective && !has_multithreaded_mpi())) {
    body();
    // Other ranks may have a higher level of MPI, and so be looking.
    while (has_peers && comm.max(0.0) > 0) continue;
    return;
  }
  await(start(device, call.library, std::move(body)), peers);
}

}  // namespace

bool has_multithreaded_mpi() {
  int level = MPI_THREAD_SINGLE;
  check_mpi(MPI_Query_thread(&level));
  return level == MPI_THREAD_MULTIPLE;
}

void run_long_call(Runtime& runtime, const LongCall& call, std::function<void()> body) {
  run_with(runtime.comm(), &runtime.device(), call, std::move(body));
}

void run_long_call(HostCommunicator& comm, const LongCall& call, std::function<void()> body) {
  run_with(comm, nullptr, call, std::move(body));
}

void after_abandoned_call(std::string_view library, std::function<void()> body) {
  {
    const std::scoped_lock lock(workers().mutex);
    if (Worker* worker = workers().running_for(library))
      return worker->bodies.push_back(std::move(body));
  }
  body();
}

bool is_abandoned_call_running() {
  const std::scoped_lock lock(workers().mutex);
  return !std::ranges::all_of(workers().abandoned, &Worker::has_ended);
}

}  // namespace strake::detail
