#include <algorithm>
#include <csignal>
#include <cstdio>
#include <map>
#include <thread>

#include "commands.hpp"

namespace strake::cli {
namespace {

/// For a failure that the other ranks may not know of, so that they cannot be waited for.
ExitStatus abort_job(const Error& error, Printer& printer) {
  printer.lost_peer(error);
  std::this_thread::sleep_for(std::chrono::seconds(1));  // Lets the first rank print its JSON.
  MPI_Abort(MPI_COMM_WORLD, kEnvironmentFailed);
  return kEnvironmentFailed;
}

ExitStatus run(int argc, const char* const* argv, Printer& printer) {
  const std::map<std::string, ExitStatus (*)(const Job&)> commands{
      {"solve", run_solve}, {"info", run_info},       {"print", run_print},
      {"check", run_check}, {"convert", run_convert}, {"diff", run_diff},
      {"slice", run_slice}, {"trsm", run_trsm},       {"trtri", run_trtri}};
  try {
    const Arguments arguments = parse_arguments(argc, argv);
    if (arguments.command.empty()) {
      printer.text(arguments.text);
      return kDone;
    }
    const Options options = gather_options(arguments);
    const Job job{arguments, printer, options, Context(MPI_COMM_WORLD, options)};
    printer.warnings(job.context);
    return commands.at(arguments.command)(job);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::communication) return abort_job(error, printer);
    printer.error(error);
    const bool is_users =
        error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::invalid_input;
    return is_users ? kBadInput : kEnvironmentFailed;
  } catch (const std::bad_alloc&) {
    return abort_job({ErrorCode::out_of_memory, "out of memory on the host"}, printer);
  } catch (const std::exception& error) {
    return abort_job({ErrorCode::internal, error.what()}, printer);
  }
}

}  // namespace
}  // namespace strake::cli

int main(int argc, char** argv) {
  using namespace strake::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit is then an error like a full disk.
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // Looked for before parsing, since bad usage is reported as JSON too.
  Printer printer(rank,
                  std::find(argv + 1, argv + argc, std::string_view("--json")) != argv + argc);
  ExitStatus status = run(argc, argv, printer);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    std::fputs("strake: error: cannot write to standard output\n", stderr);
    status = kEnvironmentFailed;
  }
  MPI_Finalize();
  return status;
}
