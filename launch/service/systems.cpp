#include "systems.hpp"

#include <algorithm>

#include "inputs.hpp"

namespace strake::cli {
namespace {

constexpr std::ptrdiff_t kMostOwned = 256;
constexpr std::ptrdiff_t kMostCached = 16;

Reply with_warnings(Reply reply, const std::set<std::string>& warnings) {
  if (!warnings.empty()) reply.body["warnings"] = warnings;
  return reply;
}

}  // namespace

Json Systems::Held::describe() const {
  Json description{{"id", id}, {"matrix", name}, {"cached", !identity.empty()}};
  description.update(system->describe());
  return description;
}

Json Systems::describe() const {
  Json list = Json::array();
  for (const Held& held : held_) list.push_back(held.describe());
  return list;
}

auto Systems::next_to_give_way(const Held* spared) -> std::list<Held>::iterator {
  return std::ranges::find_if(held_, [&](const Held& held) {
    return &held != spared && (held.system->is_set_up() || !held.identity.empty());
  });
}

template <class Work>
auto Systems::with_room(const Held* spared, Work work) {
  for (;;) {
    try {
      return work();
    } catch (const Error& error) {
      const auto oldest = next_to_give_way(spared);
      if (error.code() != ErrorCode::out_of_memory || oldest == held_.end()) throw;
      oldest->system->drop_set_up();
      if (!oldest->identity.empty()) held_.erase(oldest);
    }
  }
}

Systems::Held& Systems::find(const std::string& id) {
  const auto found = std::ranges::find(held_, id, &Held::id);
  if (found == held_.end())
    throw Refusal(404, ErrorCode::invalid_argument, "there is no system " + id);
  held_.splice(held_.end(), held_, found);
  return held_.back();
}

Systems::Held& Systems::add(const Order& order, bool is_complex) {
  const auto is_alike = [&](const Held& held) {
    return held.identity.empty() == order.identity.empty();
  };
  const std::ptrdiff_t alike = std::ranges::count_if(held_, is_alike);
  if (order.identity.empty() && alike >= kMostOwned)
    throw Refusal(429, ErrorCode::unavailable,
                  "the server holds 256 systems, its limit; delete one");
  auto system = with_room(nullptr, [&] { return HeldSystem::load(job_, order, is_complex); });
  if (!order.identity.empty() && std::ranges::count_if(held_, is_alike) >= kMostCached)
    held_.erase(std::ranges::find_if(held_, is_alike));
  return held_.emplace_back(Held{order.id, order.name, order.identity, std::move(system)});
}

Systems::Held& Systems::find_or_add(const Order& order) {
  const Options options = Options().set_from_json(order.find("options").value_or("{}"));
  const auto is_complex_file = [&](const std::optional<std::string>& path) {
    return path && !order.is_raw() && Input(job_.context, *path, options).is_complex();
  };
  const std::string rhs = order.find("rhs").value_or("ones");
  const bool is_complex = order.find("complex") == "true" || is_complex_file(order.find("x0")) ||
                          (names_rhs_file(rhs) && is_complex_file(rhs));
  const auto found = std::ranges::find_if(held_, [&](const Held& held) {
    return held.identity == order.identity && held.system->suits(is_complex);
  });
  return found != held_.end() ? find(found->id) : add(order, is_complex);
}

Reply Systems::carry_out(const Order& order, const std::function<bool()>& is_cancelled) {
  // A new system is not kept if its first work fails.
  const auto first_work = [&](const Held& held, auto work) {
    try {
      return with_room(&held, work);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::communication) held_.pop_back();
      throw;
    }
  };
  if (order.action == Action::create) {
    const Held& made = add(order, order.find("complex") == "true");
    first_work(made, [&] { made.system->set_up(is_cancelled); });
    Reply reply = with_warnings({201, made.describe()}, made.system->own_warnings);
    if (job_.ranks.broadcast(is_cancelled() ? "cancelled" : "").empty()) return reply;
    held_.pop_back();  // Nobody would know its id.
    throw Refusal(503, ErrorCode::unavailable, "the request was cancelled");
  }
  Held& held = order.action == Action::solve_once ? find_or_add(order) : find(order.id);
  std::set<std::string>& warnings = held.system->request_warnings;
  warnings.clear();
  if (order.action == Action::solve_once) warnings = held.system->own_warnings;
  if (order.action == Action::solve || order.action == Action::solve_once) {
    const auto solve = [&] {
      return held.system->solve(order, {is_cancelled, next_to_give_way(&held) != held_.end()});
    };
    const bool is_new = order.action == Action::solve_once && held.id == order.id;
    return with_warnings(is_new ? first_work(held, solve) : with_room(&held, solve), warnings);
  }
  if (order.action == Action::remove) {
    held_.pop_back();
    return {200, {{"status", "ok"}}};
  }
  with_room(&held, [&] { held.system->set_values(order); });
  held.identity.clear();  // It is no longer what its file holds.
  return with_warnings({200, {{"status", "ok"}}}, warnings);
}

}  // namespace strake::cli
