#include "core/stop_check.hpp"

#include <utility>

namespace strake::detail {

StopCheck*& StopCheck::current() {
  thread_local StopCheck* check = nullptr;
  return check;
}

void check_for_stop() {
  if (StopCheck* check = StopCheck::current()) check->check();
}

void run_uninterruptible(std::string_view library, double expected_seconds,
                         std::function<void()> body) {
  StopCheck* check = StopCheck::current();
  check != nullptr ? check->run(library, expected_seconds, std::move(body)) : body();
}

}  // namespace strake::detail
