// How the ranks on one host divide its cores, GPUs and memory.
#pragma once

#include <bitset>
#include <cstddef>
#include <filesystem>
#include <istream>
#include <vector>

namespace strake::detail {

using CoreSet = std::bitset<1024>;

/// The cores that this process may run on.
CoreSet allowed_cores();

/// Each core is divided evenly among the ranks that may run on it. At least 1.
int fair_threads(const std::vector<CoreSet>& cores_of_rank, int rank);

/// This process's number among all that the launcher started on this host, or −1.
int launchers_local_rank();

/// How many processes the launcher started on all hosts, or 0.
int launched_ranks();

/// A communicator may have only some of a host's processes, so the launcher's numbers spread them
/// better than their ranks do, unless two of those would meet on one GPU.
int gpu_by_place(const std::vector<int>& launchers_ranks, int rank, int gpus);

/// The least limit on the control groups that `membership` lists as /proc/self/cgroup does, and on
/// their parents.
std::size_t memory_limit_of(std::istream& membership, const std::filesystem::path& mount);

/// The host's, or less in a batch job or a container.
std::size_t usable_memory_bytes();

}  // namespace strake::detail
