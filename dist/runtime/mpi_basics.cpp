#include "dist/runtime/mpi_basics.hpp"

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "dist/runtime/host_share.hpp"
#include "dist/runtime/scoped_variable.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// A forked child inherits MPI's state, but its connections and shared memory stay the parent's.
bool is_forked = false;
bool has_other_ranks = false;

void watch_for_forks() {
  int ranks = 1;
  if (is_mpi_running()) MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  has_other_ranks = ranks > 1;
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
}

using Environment = std::map<std::string, std::string>;

Environment current_environment() {
  Environment variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t sign = text.find('='); sign != std::string_view::npos)
      variables.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  return variables;
}

void restore(const Environment& earlier) {
  for (const auto& [name, value] : current_environment()) {
    const auto found = earlier.find(name);
    if (found == earlier.end()) {
      unsetenv(name.c_str());
    } else if (found->second != value) {
      setenv(name.c_str(), found->second.c_str(), 1);
    }
  }
}

void start_mpi() {
  const Environment earlier = current_environment();
  const bool is_launched = has_launcher_interface();
  // Without mpirun, Open MPI would start a daemon that only MPI_Comm_spawn needs.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  {
    std::deque<ScopedVariable> hidden;
#ifdef OPEN_MPI
    // Open MPI takes these for a sign that srun will join the ranks, and aborts if it does not.
    for (const char* name : {"SLURM_NODELIST", "SLURM_STEP_ID"})
      if (!is_launched) hidden.emplace_back(name, std::nullopt);
#endif
    int threading = 0;
    // A call of MUMPS can be abandoned only if two threads may use MPI.
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading));
  }
  // MPI_Init adds variables to the environment, which would mislead an mpirun that this process
  // starts later.
  if (!is_launched) restore(earlier);
  // A forked child would wait for OpenMP threads that it does not inherit, so the thread pool is
  // shut down before each fork.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
  std::atexit([] {
    if (!is_forked && is_mpi_running()) MPI_Finalize();
  });
}

}  // namespace

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail(ErrorCode::communication, "MPI failed: {}", text.data());
}

bool is_mpi_running() {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0 && !(is_forked && has_other_ranks);
}

void require_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) start_mpi();
  static std::once_flag once;
  std::call_once(once, watch_for_forks);
}

MpiHandle::~MpiHandle() {
  if (handle_ != MPI_COMM_NULL && is_mpi_running()) MPI_Comm_free(&handle_);
}

}  // namespace strake::detail
