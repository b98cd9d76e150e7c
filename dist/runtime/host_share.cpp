#include "dist/runtime/host_share.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <set>
#include <string>

#include "core/io/numbers.hpp"

namespace strake::detail {
namespace {

/// The value of the first of `variables` that is set. Each launcher has its own name for it.
int number_in(std::initializer_list<const char*> variables, int otherwise) {
  for (const char* name : variables) {
    if (const char* value = std::getenv(name))
      return static_cast<int>(parse_whole(value).value_or(otherwise));
  }
  return otherwise;
}

}  // namespace

CoreSet allowed_cores() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof(mask), &mask);
  CoreSet cores;
  for (std::size_t core = 0; core < cores.size(); ++core) cores[core] = CPU_ISSET(core, &mask) != 0;
  return cores;
}

int fair_threads(const std::vector<CoreSet>& cores_of_rank, int rank) {
  double share = 1e-6;  // The offset absorbs rounding, so that three thirds do not truncate to 0.
  for (std::size_t core = 0; core < CoreSet().size(); ++core) {
    if (!cores_of_rank[rank][core]) continue;
    share +=
        1.0 / static_cast<double>(std::count_if(cores_of_rank.begin(), cores_of_rank.end(),
                                                [&](const CoreSet& set) { return set[core]; }));
  }
  return std::max(1, static_cast<int>(share));
}

int launchers_local_rank() {
  return number_in({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}, -1);
}

bool has_launcher_interface() {
  return number_in({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}, -1) >= 0;
}

int launched_ranks() {
  // Whatever is typed in the shell of `srun --pty` runs once, however many tasks the step has.
  if (!has_launcher_interface() && std::getenv("SLURM_PTY_PORT") != nullptr) return 0;
  return number_in({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 0);
}

int choose_local_gpu(const std::vector<int>& launchers_ranks, int rank, int gpus) {
  std::set<int> taken;
  for (const int number : launchers_ranks) {
    if (number < 0 || !taken.insert(number % gpus).second) return rank % gpus;
  }
  return launchers_ranks[rank] % gpus;
}

std::size_t memory_limit_of(std::istream& membership, const std::filesystem::path& mount) {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (std::string id, controllers, group; std::getline(membership, id, ':') &&
                                           std::getline(membership, controllers, ':') &&
                                           std::getline(membership, group);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* file = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    std::filesystem::path folder = mount / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(group)) {
      folder /= part.relative_path();
      if (std::size_t bytes = 0; std::ifstream(folder / file) >> bytes)
        least = std::min(least, bytes);
    }
  }
  return least;
}

std::size_t usable_memory_bytes() {
  std::ifstream membership("/proc/self/cgroup");
  return std::min(static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
                  memory_limit_of(membership, "/sys/fs/cgroup"));
}

}  // namespace strake::detail
