#pragma once

#include <mpi.h>
#include <strake/options.hpp>

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace strake::cli {

/// The program's own communication among all ranks. Every call is collective and has a deadline,
/// and a long wait sleeps. No call carries 2 GiB or more.
class Ranks {
 public:
  using Clock = std::chrono::steady_clock;

  /// Reads the option peer_timeout.
  explicit Ranks(const Options& options);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] double timeout_seconds() const { return timeout_seconds_; }

  /// Runs local work. If it throws on any rank, all ranks throw that error.
  void together(const std::function<void()>& work) const;
  void on_first(const std::function<void()>& work) const;

  /// A waiting rank polls less often the longer it has been idle.
  [[nodiscard]] std::string broadcast(std::string bytes, int root = 0,
                                      Clock::time_point idle_since = Clock::now()) const;
  /// The first rank gets all ranks' bytes, end to end.
  [[nodiscard]] std::string gather(std::string_view own) const;
  /// The inverse of gather. Each rank says how many bytes it receives.
  [[nodiscard]] std::string scatter(std::string_view all, std::size_t own) const;

 private:
  struct Layout {
    std::vector<int> counts;
    std::vector<int> starts;
  };
  /// All that MPI reads or writes in a gather or a scatter.
  struct Parts {
    Layout layout;
    std::string own;
    std::string all;
  };
  [[nodiscard]] Layout lay_out(int own) const;
  void wait(MPI_Request& request, Clock::time_point idle_since = Clock::now()) const;

  int rank_ = 0;
  int size_ = 1;
  double timeout_seconds_;
};

}  // namespace strake::cli
