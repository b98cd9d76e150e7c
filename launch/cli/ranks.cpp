#include "ranks.hpp"

#include <fmt/core.h>
#include <strake/error.hpp>

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <thread>

#include "errors.hpp"

namespace strake::cli {
namespace {

/// Calls exchange(buffers), which posts a request and waits for it, and returns the buffers. If it
/// throws they are never freed: MPI cannot take a request back, and a late peer may yet complete
/// it.
template <class Buffers, class Body>
Buffers exchanged(Buffers buffers, Body exchange) {
  auto* const lasting = new Buffers(std::move(buffers));
  exchange(*lasting);
  return std::move(*std::unique_ptr<Buffers>(lasting));
}

}  // namespace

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
  const int first_failed = exchanged(failure.empty() ? size_ : rank_, [&](int& least) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &least, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    wait(request);
  });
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
  MPI_Request request = MPI_REQUEST_NULL;
  const int count = exchanged(static_cast<int>(bytes.size()), [&](int& size) {
    MPI_Ibcast(&size, 1, MPI_INT, root, MPI_COMM_WORLD, &request);
    wait(request, idle_since);
  });
  bytes.resize(count);
  return exchanged(std::move(bytes), [&](std::string& text) {
    MPI_Ibcast(text.data(), count, MPI_BYTE, root, MPI_COMM_WORLD, &request);
    wait(request);
  });
}

Ranks::Layout Ranks::lay_out(int own) const {
  auto counts =
      exchanged(std::pair(own, std::vector<int>(rank_ == 0 ? size_ : 0)), [&](auto& both) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Igather(&both.first, 1, MPI_INT, both.second.data(), 1, MPI_INT, 0, MPI_COMM_WORLD,
                    &request);
        wait(request);
      });
  Layout layout{std::move(counts.second), {0}};
  std::partial_sum(layout.counts.begin(), layout.counts.end(), std::back_inserter(layout.starts));
  return layout;
}

std::string Ranks::gather(std::string_view own) const {
  const auto count = static_cast<int>(own.size());
  Parts parts{lay_out(count), {}, {}};
  together([&] {
    parts.own = own;
    parts.all.resize(parts.layout.starts.back());
  });
  const auto exchange = [&](Parts& it) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Igatherv(it.own.data(), count, MPI_BYTE, it.all.data(), it.layout.counts.data(),
                 it.layout.starts.data(), MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    wait(request);
  };
  return exchanged(std::move(parts), exchange).all;
}

std::string Ranks::scatter(std::string_view all, std::size_t own) const {
  const auto count = static_cast<int>(own);
  Parts parts{lay_out(count), {}, {}};
  together([&] {
    parts.own.resize(own);
    parts.all = all.substr(0, parts.layout.starts.back());
  });
  const auto exchange = [&](Parts& it) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iscatterv(it.all.data(), it.layout.counts.data(), it.layout.starts.data(), MPI_BYTE,
                  it.own.data(), count, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    wait(request);
  };
  return exchanged(std::move(parts), exchange).own;
}

}  // namespace strake::cli
