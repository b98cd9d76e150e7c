// For a build without cpp-httplib.
#include "service.hpp"

namespace strake::cli {
namespace {

[[noreturn]] void refuse() {
  throw Error(ErrorCode::unavailable,
              "the service needs cpp-httplib 0.11 or later, which is not in this build");
}

}  // namespace

ExitStatus run_serve(const Job& /*job*/) { refuse(); }
ExitStatus run_client(const Arguments& /*arguments*/, Printer& /*printer*/) { refuse(); }

}  // namespace strake::cli
