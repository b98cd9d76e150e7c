#include "front.hpp"

#include <fmt/core.h>

#include "connections.hpp"
#include "errors.hpp"
#include "request.hpp"

namespace strake::cli {
namespace {

constexpr int kStallSeconds = 30;
constexpr int kIdleSeconds = 600;

void send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  if (reply.raw) response.set_header("Strake-Report", compact(reply.body, true));
  response.set_header("Content-Type", reply.raw ? "application/octet-stream" : "application/json");
  response.body = reply.raw ? std::move(*reply.raw) : compact(reply.body) + "\n";
}

/// A client that leaves takes its request with it.
Reply await(Queue& queue, const Order& order) {
  const auto ticket = std::make_shared<Ticket>();
  ticket->order = order;
  std::future<Reply> reply = ticket->reply.get_future();
  Connection::current().begin_reply();
  queue.push(ticket);
  while (reply.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (order.action == Action::stop || !Connection::current().has_hung_up()) continue;
    ticket->is_cancelled = true;
    if (queue.withdraw(ticket)) throw Error(ErrorCode::io, "the client has gone");
  }
  return reply.get();
}

bool has_body(const httplib::Request& http) {
  return http.has_header("Transfer-Encoding") ||
         (http.has_header("Content-Length") && http.get_header_value("Content-Length") != "0");
}

/// A request with no length has no body. The library would read one all the same after a DELETE or
/// a POST, and so swallow the connection's next request.
void set_missing_content_length(const httplib::Request& http) {
  if (!has_body(http) && !http.has_header("Content-Length"))
    const_cast<httplib::Request&>(http).set_header("Content-Length", "0");
}

void answer(Queue& queue, const httplib::Request& http, httplib::Response& response,
            const httplib::ContentReader* reader) {
  Connection::current().note_activity();
  bool is_read = !has_body(http);
  try {
    Request request(http);
    if (request.action() == Action::status) {
      send({200, queue.status()}, response);
    } else {
      if (!is_read && reader != nullptr) {
        if (request.action() != Action::stop) queue.require_capacity();
        request.read_body(http, *reader);
        is_read = true;
      }
      Reply reply = await(queue, request.complete());
      if (reply.body.contains("error"))
        request.body().rename_uploads(reply.body["error"]["message"].get_ref<std::string&>());
      if (reply.body.contains("warnings")) {
        for (Json& warning : reply.body["warnings"])
          request.body().rename_uploads(warning.get_ref<std::string&>());
      }
      send(std::move(reply), response);
    }
  } catch (const Error& error) {  // A copy would lose a Refusal's status.
    send(reply_for(error), response);
  } catch (const std::exception&) {
    send(reply_for(current_error()), response);
  }
  if (!is_read) Connection::current().close_after(response);
}

void add_handlers(httplib::Server& listener, Queue& queue) {
  using Handled = httplib::Server::HandlerResponse;
  listener.set_pre_routing_handler([&queue](const auto& http, httplib::Response& response) {
    set_missing_content_length(http);
    if (has_body(http) && (http.method == "POST" || http.method == "PUT"))
      return Handled::Unhandled;
    answer(queue, http, response, nullptr);
    return Handled::Handled;
  });
  const httplib::Server::HandlerWithContentReader with_body =
      [&queue](const auto& http, httplib::Response& response, const auto& reader) {
        answer(queue, http, response, &reader);
      };
  listener.Post(R"([\s\S]*)", with_body).Put(R"([\s\S]*)", with_body);
  const httplib::Server::HandlerWithResponse on_error = [](const auto& /*http*/,
                                                           httplib::Response& response) {
    if (!response.body.empty()) return Handled::Unhandled;
    send(reply_for(Refusal(response.status, ErrorCode::invalid_argument,
                           "the request is no valid HTTP, or a line of it is over 8,192 bytes")),
         response);
    Connection::current().close_after(response);
    return Handled::Handled;
  };
  listener.set_error_handler(on_error);
  // The logger is called as a reply is written, when no more of the request will be needed.
  listener.set_logger(
      [](const auto& /*http*/, const auto& /*response*/) { Connection::current().end_reply(); });
}

}  // namespace

Front::Front(const std::string& path, Queue& queue)
    : queue_(queue), listener_(std::make_unique<httplib::Server>()) {
  listener_->set_address_family(AF_UNIX)
      .set_payload_max_length(std::numeric_limits<std::size_t>::max())  // Body has the limit.
      .set_read_timeout(kStallSeconds)
      .set_write_timeout(kStallSeconds)
      .set_keep_alive_timeout(kIdleSeconds)
      .set_keep_alive_max_count(std::numeric_limits<int>::max());
  add_handlers(*listener_, queue);
  constexpr int kUnusedPort = 80;
  file_.emplace(
      path, [&](const std::string& name) { return listener_->bind_to_port(name, kUnusedPort); });
  const std::string address = socket_address(path);
  const OpenSocket listening = OpenSocket::find(address, {});
  listening.deepen_backlog();
  listener_->new_task_queue = [=] { return new Connections(address, listening); };
  thread_ = std::thread([this] { listener_->listen_after_bind(); });
  while (!listener_->is_running()) std::this_thread::yield();  // Or a stop would be missed.
}

void Front::close() {
  file_.reset();
  queue_.close();
}

// NOLINTNEXTLINE(bugprone-exception-escape): the JSON library checks before it indexes.
Front::~Front() {
  close();
  listener_->stop();
  thread_.join();
}

}  // namespace strake::cli
