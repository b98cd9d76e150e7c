#pragma once

#include <list>

#include "held_system.hpp"

namespace strake::cli {

/// The systems that the service holds. Every rank has the same list, and carries out every order.
class Systems {
 public:
  explicit Systems(const Job& job) : job_(job) {}

  /// Collective.
  Reply carry_out(const Order& order, const std::function<bool()>& is_cancelled);
  [[nodiscard]] Json describe() const;

 private:
  struct Held {
    std::string id;
    std::string name;
    std::string identity;  ///< Empty if a client owns it. Otherwise it is only a cache.
    std::unique_ptr<HeldSystem> system;

    [[nodiscard]] Json describe() const;
  };

  /// Each of these makes the system that it returns the most recently used.
  Held& find(const std::string& id);
  Held& add(const Order& order, bool is_complex);
  Held& find_or_add(const Order& order);

  /// Runs the work. Each time it runs out of memory, frees another system's set-up and tries again.
  template <class Work>
  auto with_room(const Held* spared, Work work);
  std::list<Held>::iterator next_to_give_way(const Held* spared);

  const Job& job_;
  std::list<Held> held_;  ///< From the least recently used.
};

}  // namespace strake::cli
