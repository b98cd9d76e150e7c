#include "connections.hpp"

#include <poll.h>

#include <algorithm>
#include <set>
#include <system_error>

namespace strake::cli {

bool Connection::has_hung_up() const { return socket_.has_event(POLLHUP); }

void Connection::close_after(httplib::Response& response) {
  response.set_header("Connection", "close");
  is_last_reply_ = true;
}

void Connection::end_reply() {
  if (is_last_reply_) socket_.discard_input();
  note_activity();
}

auto Connections::enqueue(std::function<void()> serve) -> Accepted {
  constexpr std::size_t kMostConnections = 512;
  while (count_running() >= kMostConnections) {
    end_the_most_silent();
    open_.front().thread_.wait_for(std::chrono::milliseconds(1));
  }
  std::set<OpenSocket> known{listening_};
  for (const Connection& connection : open_) known.insert(connection.socket_);
  Connection& added = open_.emplace_back(OpenSocket::find(address_, known));
  const auto run = [&added, serve] {
    Connection::current_ = &added;
    serve();
  };
  try {
    added.thread_ = std::async(std::launch::async, run);
  } catch (const std::system_error&) {  // The job's limit on threads must not end the server.
    run();
    open_.pop_back();
  }
  return static_cast<Accepted>(true);
}

void Connections::shutdown() {
  for (const Connection& connection : open_) {
    if (connection.silent_since_.load() != Connection::kReplying) connection.socket_.end_input();
  }
  open_.clear();
}

std::size_t Connections::count_running() {
  open_.remove_if([](const Connection& connection) {
    return connection.thread_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  return open_.size();
}

void Connections::end_the_most_silent() {
  const auto since = [](const Connection& connection) { return connection.silent_since_.load(); };
  const Connection& oldest = *std::ranges::min_element(open_, {}, since);
  if (since(oldest) < Connection::Clock::now() - std::chrono::seconds(1) &&
      !oldest.socket_.has_event(POLLIN))
    oldest.socket_.end_input();
}

}  // namespace strake::cli
