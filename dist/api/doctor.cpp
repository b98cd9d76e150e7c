#include <strake/doctor.hpp>

#include <nlohmann/json.hpp>

#include <thread>

#include "dist/api/states.hpp"
#include "dist/api/verification.hpp"
#include "dist/runtime/findings.hpp"
#include "dist/runtime/host_share.hpp"
#include "dist/runtime/link_test.hpp"
#include "dist/runtime/transports.hpp"

namespace strake {

using namespace detail;

namespace {

using Json = nlohmann::ordered_json;

RankFacts own_facts(Runtime& runtime, bool is_world) {
  RankFacts facts;
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + MPI_MAX_PROCESSOR_NAME> text{};
  int length = 0;
  MPI_Get_processor_name(text.data(), &length);
  facts.host = Words(text.data());
  MPI_Get_library_version(text.data(), &length);
  const std::string_view mpi = text.data();
  facts.mpi = Words(mpi.substr(0, mpi.find_first_of(",\n")));
  facts.strake = Words(version());
  facts.cores = allowed_cores();
  facts.host_cores = static_cast<int>(std::thread::hardware_concurrency());
  facts.threads = static_cast<CpuDevice&>(runtime.host()).threads();
  facts.launched_ranks = is_world ? launched_ranks() : 0;
  if constexpr (cuda::kBuilt) {
    const cuda::GpuSurvey gpus = cuda::survey_gpus();
    facts.visible_gpus = gpus.count;
    std::tie(facts.cuda_runtime, facts.cuda_driver) = cuda::runtime_and_driver_versions();
    if (runtime.device().backend() == Backend::cuda) {
      facts.gpu = Words(fmt::format("{}, number {}", runtime.device().description(), gpus.current));
      facts.gpu_identity = cuda::identify_gpu(gpus.current);
    }
  }
  if constexpr (kNcclBuilt) std::tie(facts.nccl_built, facts.nccl_loaded) = nccl_versions();
  return facts;
}

Json libraries_of(const RankFacts& facts) {
  const auto cuda = [](int number) {
    return number > 0 ? Json(fmt::format("{}.{}", number / 1000, number % 1000 / 10)) : Json();
  };
  const int nccl = facts.nccl_loaded;
  return {
      {"strake", facts.strake.text()},
      {"mpi", facts.mpi.text()},
      {"cuda", cuda(facts.cuda_runtime)},
      {"cuda_driver", cuda(facts.cuda_driver)},
      {"nccl", nccl > 0 ? Json(fmt::format("{}.{}.{}", nccl / 10000, nccl / 100 % 100, nccl % 100))
                        : Json()}};
}

std::vector<std::string> transports_to_test(Runtime& runtime, const std::string& asked) {
  if (asked != "auto") return {asked};
  if (kNcclBuilt && runtime.device().backend() == Backend::cuda && runtime.comm().size() > 1)
    return {"mpi", "nccl"};
  return {"mpi"};
}

/// Nothing if it cannot start.
Json test_transport(MPI_Comm communicator, Options options, const std::string& name,
                    std::vector<Advice>& advice) {
  try {
    Runtime runtime(communicator, options.set("transport", name));
    const LinkTest test = runtime.comm().collectively([&] { return test_links(runtime); });
    if (!test.is_right)
      advice.push_back({true, "the transport " + name + " has changed what it sent"});
    return {{"name", name},
            {"sum_microseconds", 1e6 * test.sum_seconds},
            {"latency_microseconds", 1e6 * test.exchange_seconds},
            {"gigabytes_per_second", test.bytes_per_second / 1e9}};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable) throw;
    advice.push_back({true, error.what()});
    return {};
  }
}

}  // namespace

std::string doctor_json(MPI_Comm communicator, const Options& options, bool verifies) {
  const std::string asked = options.get("transport");
  Runtime runtime(communicator,
                  asked == "auto" ? Options(options).set("transport", "mpi") : options);
  HostCommunicator& comm = runtime.comm();
  const std::vector<RankFacts> ranks = comm.collectively(
      [&] { return comm.gather_all(own_facts(runtime, communicator == MPI_COMM_WORLD)); });
  std::vector<Advice> advice = advice_on(ranks);
  const bool has_gpus = runtime.device().backend() == Backend::cuda;
  if (has_gpus && comm.size() > 1 && !kNcclBuilt && !mpi_takes_device_pointers())
    advice.push_back({false, "halos pass through the hosts; build with NCCL or a CUDA-aware MPI"});
  // A warning that gives a reason is that of a fallback.
  for (const std::string& warning : runtime.warnings())
    if (warning.find(", because ") != std::string::npos) advice.push_back({true, warning});

  Json transports = Json::array();
  Json verification = Json::array();
  const std::vector<std::string> names = transports_to_test(runtime, asked);
  for (const std::string& name : names) {
    if (comm.size() > 1) {
      const Json test = test_transport(communicator, options, name, advice);
      if (test.is_null()) continue;
      transports.push_back(test);
    }
    // Copies that a launcher has not joined cannot make a context.
    if (verifies && (comm.size() > 1 || ranks.front().launched_ranks <= 1))
      verification.push_back(
          verify_transport(communicator, Options(options).set("transport", name), advice));
  }
  Json places;
  for (const RankFacts& rank : ranks) {
    places.push_back({{"rank", places.size()},
                      {"host", rank.host.text()},
                      {"cores", list_of(rank.cores)},
                      {"threads", rank.threads},
                      {"gpu", has_gpus ? Json(rank.gpu.text()) : Json()}});
  }
  Json faults = Json::array();
  Json hints = Json::array();
  for (const Advice& piece : advice) (piece.is_fault ? faults : hints).push_back(piece.text);
  const Json all{{"status", faults.empty() ? "ok" : "fault"},
                 {"ranks", comm.size()},
                 {"device", runtime.options().get("device")},
                 {"placement", places},
                 {"libraries", libraries_of(ranks.front())},
                 {"mpi_takes_device_pointers", mpi_takes_device_pointers()},
                 {"transports", transports},
                 {"verification", verification},
                 {"faults", faults},
                 {"advice", hints}};
  return all.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace strake
