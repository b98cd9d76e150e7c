// The loop of every rank: hear an order, carry it out, and take stock.
#include <unistd.h>

#include <fstream>

#include "front.hpp"
#include "service.hpp"
#include "signals.hpp"
#include "systems.hpp"

namespace strake::cli {
namespace {

using Clock = Ranks::Clock;

std::int64_t resident_bytes() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

std::string host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

class Service {
 public:
  explicit Service(const Job& job) : job_(job), ranks_(job.ranks), systems_(job) {
    take_stock();
    ranks_.on_first([&] { front_.emplace(job.arguments.socket, queue_); });
  }

  void run() {
    for (bool goes_on = true; goes_on;) {
      const std::shared_ptr<Ticket> ticket = front_ ? next_ticket() : std::make_shared<Ticket>();
      try {
        goes_on = serve(*ticket);
      } catch (const std::exception& error) {
        const Error fatal(ErrorCode::communication,
                          std::string("the server has failed: ") + error.what());
        ticket->reply.set_value(reply_for(fatal));
        if (front_) front_->close();
        abort_job(fatal, job_.printer);  // Here, since destroying a solver can wait for all ranks.
      }
    }
  }

  [[nodiscard]] Json last_status() {
    Json status = queue_.status();
    status["status"] = "stopped";
    return status;
  }

 private:
  /// A beat now and then shows that no rank is lost.
  std::shared_ptr<Ticket> next_ticket() {
    const std::chrono::duration<double> interval(std::min(ranks_.timeout_seconds() / 4, 5.0));
    const auto patience = std::min(interval, std::chrono::duration<double>(0.2));
    const Clock::time_point start = Clock::now();
    while (!stop_was_signalled && Clock::now() - start < interval) {
      if (auto ticket = queue_.pop(patience)) return ticket;
    }
    auto own = std::make_shared<Ticket>();
    own->order.action = stop_was_signalled ? Action::stop : Action::beat;
    return own;
  }

  /// False after a stop.
  bool serve(Ticket& ticket) {
    std::string packed;
    nlohmann::json::to_msgpack(nlohmann::json(ticket.order), packed);
    const auto order =
        nlohmann::json::from_msgpack(ranks_.broadcast(packed, 0, idle_since_)).get<Order>();
    const bool is_work = order.action != Action::beat && order.action != Action::stop;
    Reply reply;
    try {
      if (is_work)
        reply =
            systems_.carry_out(order, [&] { return ticket.is_cancelled || stop_was_signalled; });
    } catch (const Error& error) {
      // A GPU that has failed stays so.
      if (error.code() == ErrorCode::communication || error.code() == ErrorCode::device) throw;
      reply = reply_for(error);
    }
    take_stock();
    if (is_work) idle_since_ = Clock::now();
    if (order.action == Action::stop && front_) {
      front_->close();
      reply.body = last_status();
    }
    ticket.reply.set_value(std::move(reply));
    return order.action != Action::stop;
  }

  void take_stock() {
    const Json own{{"rank", ranks_.rank()},
                   {"host", host_},
                   {"name", job_.context.device_name()},
                   {"device_bytes", job_.context.device_bytes()},
                   {"resident_bytes", resident_bytes()}};
    const std::string all = ranks_.gather((ranks_.rank() > 0 ? "," : "") + compact(own));
    if (ranks_.rank() > 0) return;
    queue_.publish({{"status", "serving"},
                    {"ranks", ranks_.size()},
                    {"device", job_.context.device()},
                    {"transport", job_.context.transport()},
                    {"devices", Json::parse("[" + all + "]")},
                    {"systems", systems_.describe()}});
  }

  const Job& job_;
  const Ranks& ranks_;
  std::string host_ = host_name();
  Systems systems_;
  Queue queue_;
  std::optional<Front> front_;  ///< On the first rank.
  Clock::time_point idle_since_ = Clock::now();
};

}  // namespace

ExitStatus run_serve(const Job& job) {
  Service service(job);
  job.printer.note("serving on " + job.arguments.socket);
  service.run();
  if (job.ranks.rank() == 0) job.printer.either(compact(service.last_status()), "");
  return kDone;
}

}  // namespace strake::cli
