#include "ranks.hpp"

#include <fmt/core.h>
#include <strake/error.hpp>

#include <algorithm>
#include <limits>
#include <numeric>
#include <thread>

#include "errors.hpp"

namespace strake::cli {

Ranks::Ranks(const Options& options)
    : timeout_seconds_(options.get("peer_timeout") == "none"
                           ? std::numeric_limits<double>::infinity()
                           : std::stod(options.get("peer_timeout"))) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
}

void Ranks::wait(MPI_Request& request, Clock::time_point idle_since) const {
  using namespace std::chrono_literals;
  const Clock::time_point start = Clock::now();
  for (int done = 0;;) {
    // Each test moves a collective on by one step at most.
    for (int test = 0; test < 4 && done == 0; ++test) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return;
    const Clock::time_point now = Clock::now();
    if (std::chrono::duration<double>(now - start).count() > timeout_seconds_) {
      throw Error(ErrorCode::communication,
                  fmt::format("rank {} waited {} s for another rank, which is lost or stuck; "
                              "peer_timeout sets that time",
                              rank_, timeout_seconds_));
    }
    if (now - idle_since > 500us)
      std::this_thread::sleep_for(std::min<Clock::duration>((now - idle_since) / 100, 10ms));
  }
}

void Ranks::together(const std::function<void()>& work) const {
  std::string failure;  // Its code in one byte, and then its message.
  try {
    work();
  } catch (const std::exception&) {
    const Error error = current_error();
    failure = static_cast<char>(error.code()) + std::string(error.what());
  }
  int first_failed = failure.empty() ? size_ : rank_;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
  wait(request);
  if (first_failed == size_) return;
  failure = broadcast(failure, first_failed);
  throw Error(static_cast<ErrorCode>(failure.front()), failure.substr(1));
}

void Ranks::on_first(const std::function<void()>& work) const {
  together([&] {
    if (rank_ == 0) work();
  });
}

std::string Ranks::broadcast(std::string bytes, int root, Clock::time_point idle_since) const {
  auto count = static_cast<int>(bytes.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(&count, 1, MPI_INT, root, MPI_COMM_WORLD, &request);
  wait(request, idle_since);
  bytes.resize(count);
  MPI_Ibcast(bytes.data(), count, MPI_BYTE, root, MPI_COMM_WORLD, &request);
  wait(request);
  return bytes;
}

Ranks::Layout Ranks::lay_out(int own) const {
  Layout layout{std::vector<int>(rank_ == 0 ? size_ : 0), {0}};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Igather(&own, 1, MPI_INT, layout.counts.data(), 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
  wait(request);
  std::partial_sum(layout.counts.begin(), layout.counts.end(), std::back_inserter(layout.starts));
  return layout;
}

std::string Ranks::gather(std::string_view own) const {
  const auto count = static_cast<int>(own.size());
  const Layout layout = lay_out(count);
  std::string all;
  together([&] { all.resize(layout.starts.back()); });
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Igatherv(own.data(), count, MPI_BYTE, all.data(), layout.counts.data(), layout.starts.data(),
               MPI_BYTE, 0, MPI_COMM_WORLD, &request);
  wait(request);
  return all;
}

std::string Ranks::scatter(std::string_view all, std::size_t own) const {
  const auto count = static_cast<int>(own);
  const Layout layout = lay_out(count);
  std::string part;
  together([&] { part.resize(own); });
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iscatterv(all.data(), layout.counts.data(), layout.starts.data(), MPI_BYTE, part.data(),
                count, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
  wait(request);
  return part;
}

}  // namespace strake::cli
