#include "dist/runtime/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace strake::detail {
namespace {

using Host = std::vector<const RankFacts*>;

void advise_on_gpus(const std::string& name, const Host& host, std::vector<Advice>& advice) {
  std::set<cuda::GpuIdentity> used;
  int visible = 0;
  for (const RankFacts* rank : host) {
    used.insert(rank->gpu_identity);
    visible = std::max(visible, rank->visible_gpus);
  }
  if (used.size() < host.size()) {
    advice.push_back(
        {false,
         fmt::format("{}: {} ranks share {} GPU(s) and take turns; start one rank for each GPU",
                     name, host.size(), used.size())});
  }
  if (std::ssize(used) < visible) {
    advice.push_back({false, fmt::format("{}: {} of its {} GPUs are idle; start one rank for each",
                                         name, visible - std::ssize(used), visible)});
  }
}

void advise_on_cores(const std::string& name, const Host& host, bool has_gpu,
                     std::vector<Advice>& advice) {
  CoreSet all;
  // For each distinct core set: the number of ranks bound to it, and its number of cores.
  std::map<std::string, std::pair<std::size_t, std::size_t>> groups;
  std::size_t threads = 0;
  for (const RankFacts* rank : host) {
    all |= rank->cores;
    auto& group = groups[list_of(rank->cores)];
    group = {group.first + 1, rank->cores.count()};
    threads += rank->threads;
  }
  for (const auto& [cores, group] : groups) {
    if (group.first <= group.second) continue;
    advice.push_back(
        {false, fmt::format("{}: {} ranks share the core(s) {}, and spin against each other; start "
                            "fewer, or bind each to cores of its own",
                            name, group.first, cores)});
  }
  if (has_gpu) return;
  if (threads > std::max(all.count(), host.size())) {
    advice.push_back(
        {false, fmt::format("{}: {} threads share {} core(s); lower or unset OMP_NUM_THREADS", name,
                            threads, all.count())});
  }
  if (std::cmp_less_equal(2 * all.count(), host.front()->host_cores)) {
    advice.push_back(
        {false, fmt::format("{}: the ranks are bound to {} of its {} cores; if the rest are yours, "
                            "add --bind-to none",
                            name, all.count(), host.front()->host_cores)});
  }
}

void advise_on_libraries(const std::vector<RankFacts>& ranks, std::vector<Advice>& advice) {
  const RankFacts& first = ranks.front();
  const auto compare = [&](const char* library, auto version) {
    const auto mismatch = std::ranges::find_if(
        ranks, [&](const RankFacts& rank) { return version(rank) != version(first); });
    if (mismatch == ranks.end()) return;
    advice.push_back(
        {true, fmt::format("rank {} has the {} {}, and rank 0 has {}; load the same on every host",
                           mismatch - ranks.begin(), library, version(*mismatch), version(first))});
  };
  compare("Strake", [](const RankFacts& rank) { return rank.strake.text(); });
  compare("MPI", [](const RankFacts& rank) { return rank.mpi.text(); });
  compare("CUDA runtime", [](const RankFacts& rank) { return rank.cuda_runtime; });
  compare("NCCL", [](const RankFacts& rank) { return rank.nccl_loaded; });
  if (first.launched_ranks > 1 && ranks.size() == 1)
    advice.push_back({true, unjoined_copies(first.launched_ranks)});
  // NCCL's version code keeps the patch level in its last two decimal digits.
  constexpr int kNcclMinorUnit = 100;
  if (first.nccl_loaded / kNcclMinorUnit < first.nccl_built / kNcclMinorUnit) {
    advice.push_back(
        {true, fmt::format("NCCL {} is loaded, but Strake was built with {}; check LD_LIBRARY_PATH",
                           first.nccl_loaded, first.nccl_built)});
  }
}

}  // namespace

std::string unjoined_copies(int launched) {
  return fmt::format(
      "{} ranks were launched, but each is alone: the launcher has not joined them into one MPI "
      "job. Use this MPI's own mpirun, or srun with --mpi=pmix or --mpi=pmi2. If they are meant to "
      "work apart, unset SLURM_STEP_NUM_TASKS, PMI_SIZE and OMPI_COMM_WORLD_SIZE",
      launched);
}

std::string list_of(const CoreSet& cores) {
  std::string list;
  for (std::size_t core = 0; core < cores.size(); ++core) {
    if (!cores[core]) continue;
    const std::size_t first = core;
    while (core + 1 < cores.size() && cores[core + 1]) ++core;
    list += fmt::format("{}{}", list.empty() ? "" : ",", first);
    if (core > first) list += fmt::format("-{}", core);
  }
  return list;
}

std::vector<Advice> advice_on(const std::vector<RankFacts>& ranks) {
  std::vector<Advice> advice;
  advise_on_libraries(ranks, advice);
  std::map<std::string, Host> hosts;
  for (const RankFacts& rank : ranks) hosts[rank.host.text()].push_back(&rank);
  const bool some_see_gpus =
      std::ranges::any_of(ranks, [](const RankFacts& rank) { return rank.visible_gpus > 0; });
  for (const auto& [name, host] : hosts) {
    const RankFacts& rank = *host.front();
    const bool has_gpu = !rank.gpu.text().empty();
    // CUDA encodes a version as 1000 · major + 10 · minor.
    constexpr int kCudaMajorUnit = 1000;
    if (rank.cuda_driver > 0 &&
        rank.cuda_driver / kCudaMajorUnit < rank.cuda_runtime / kCudaMajorUnit) {
      advice.push_back({true, fmt::format("{}: its driver is for CUDA {}, and this build needs {}",
                                          name, rank.cuda_driver / kCudaMajorUnit,
                                          rank.cuda_runtime / kCudaMajorUnit)});
    } else if (some_see_gpus && std::ranges::any_of(host, [](const RankFacts* it) {
                 return it->visible_gpus == 0;
               })) {
      advice.push_back({true, fmt::format("{}: a rank sees no GPU, so all use the CPU; check "
                                          "CUDA_VISIBLE_DEVICES and the job's request",
                                          name)});
    }
    if (has_gpu) advise_on_gpus(name, host, advice);
    advise_on_cores(name, host, has_gpu, advice);
  }
  return advice;
}

}  // namespace strake::detail
