// How the ranks on one host divide its cores, GPUs and memory.
#pragma once

#include <bitset>
#include <cstddef>
#include <filesystem>
#include <istream>
#include <vector>

namespace strake::detail {

/// 1024 is CPU_SETSIZE, the capacity of glibc's affinity mask.
using CoreSet = std::bitset<1024>;

/// The cores that this process may run on.
CoreSet allowed_cores();

/// The number of threads for `rank`, at least 1, when each core is divided evenly among the ranks
/// that may run on it.
int fair_threads(const std::vector<CoreSet>& cores_of_rank, int rank);

/// This process's index among those that the launcher started on this host, or −1 if unknown.
int launchers_local_rank();

/// Whether a launcher offers MPI a way to join its processes into one job.
bool has_launcher_interface();

/// The number of processes that the launcher started on all hosts, or 0 if unknown.
int launched_ranks();

/// Chooses a GPU for the host-local `rank`. A communicator may hold only some of a host's
/// processes, so the launcher's local ranks spread them over the GPUs better. `rank` is used
/// instead if those are unknown, or would put two ranks on one GPU.
int choose_local_gpu(const std::vector<int>& launchers_ranks, int rank, int gpus);

/// The smallest memory limit of the control groups in `membership` and of their ancestors.
/// `membership` has the format of /proc/self/cgroup.
std::size_t memory_limit_of(std::istream& membership, const std::filesystem::path& mount);

/// The host's physical memory, or the lower limit that a batch job or a container sets.
std::size_t usable_memory_bytes();

}  // namespace strake::detail
