#pragma once

#include <functional>
#include <memory>
#include <set>

#include "commands.hpp"
#include "order.hpp"

namespace strake::cli {

/// What a solve is given beside its order.
struct Circumstances {
  std::function<bool()> is_cancelled;
  bool could_have_more_memory;  ///< If so, a plan that does not fit fails, and is tried again.
};

/// A matrix of any scalar type, with its set-up while memory allows. Calls are collective.
class HeldSystem {
 public:
  /// Reads the system. It is complex if any of its files is, or if `is_complex` says so.
  static std::unique_ptr<HeldSystem> load(const Job& job, const Order& order, bool is_complex);

  HeldSystem() = default;
  HeldSystem(const HeldSystem&) = delete;
  HeldSystem& operator=(const HeldSystem&) = delete;
  virtual ~HeldSystem() = default;

  /// A set-up that is stopped is left to the next solve.
  virtual void set_up(const std::function<bool()>& is_cancelled) = 0;
  virtual void drop_set_up() = 0;
  virtual Reply solve(const Order& order, const Circumstances& circumstances) = 0;
  virtual void set_values(const Order& order) = 0;

  // These are local.
  [[nodiscard]] virtual bool is_set_up() const = 0;
  /// Whether it has the scalar type that real, or complex, vectors call for.
  [[nodiscard]] virtual bool suits(bool has_complex_vectors) const = 0;
  [[nodiscard]] virtual Json describe() const = 0;

  std::set<std::string> own_warnings;      ///< About the files that it was made from.
  std::set<std::string> request_warnings;  ///< About those of the current request.
};

}  // namespace strake::cli
