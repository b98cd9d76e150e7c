#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

#include "commands.hpp"
#include "errors.hpp"
#include "paths.hpp"
#include "service.hpp"
#include "signals.hpp"

namespace strake::cli {
namespace {

ExitStatus report(const Error& error, Printer& printer) {
  printer.error(error);
  const bool is_users =
      error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::invalid_input;
  return is_users ? kBadInput : kEnvironmentFailed;
}

ExitStatus run_command(const Arguments& arguments, Printer& printer) {
  const std::map<std::string, ExitStatus (*)(const Job&)> commands{
      {"solve", run_solve},     {"info", run_info},  {"print", run_print}, {"check", run_check},
      {"convert", run_convert}, {"diff", run_diff},  {"slice", run_slice}, {"trsm", run_trsm},
      {"trtri", run_trtri},     {"serve", run_serve}};
  const Options options = with_flags(
      arguments.config ? read_options(MPI_COMM_WORLD, *arguments.config) : Options(), arguments);
  if (arguments.command == "doctor") return run_doctor(options, arguments.verify, printer);
  const Job job{arguments, printer, options, Context(MPI_COMM_WORLD, options), Ranks(options)};
  printer.warnings(job.context);
  job.ranks.on_first([&] { check_paths(arguments, printer); });
  return commands.at(arguments.command)(job);
}

/// This process's rank as its launcher names it, or null if there is no launcher.
const char* launched_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const char* rank = std::getenv(name)) return rank;
  }
  return nullptr;
}

ExitStatus after_flushing(ExitStatus status) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::fputs("strake: error: cannot write to standard output\n", stderr);
  return kEnvironmentFailed;
}

/// Collective. MPI_Finalize would wait for a library's call that a stopped set-up has abandoned, so
/// the job then ends without it, once every rank has written all that it has.
void exit_if_call_is_abandoned(ExitStatus status, bool is_launched) {
  int is_abandoned = has_abandoned_call() ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &is_abandoned, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (is_abandoned == 0) return;
  int worst = after_flushing(status);
  MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  // A launcher takes a plain exit without MPI_Finalize for a failure.
  if (worst == kDone && is_launched) MPI_Abort(MPI_COMM_WORLD, kDone);
  std::_Exit(worst);
}

/// Collective. Before version 4.2, MPICH over UCX stops answering once a rank has closed its own
/// connections, so a rank that closes its connections later waits forever (MPICH's pull request
/// 6596). The pause lets every rank leave the barrier first. Each then sends its own requests to
/// close before it answers those of the others.
void finalize_mpi() {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
  int ranks = 1;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Barrier(MPI_COMM_WORLD);
  if (ranks > 1) std::this_thread::sleep_for(std::chrono::milliseconds(100));
#endif
  MPI_Finalize();
}

template <class Body>
ExitStatus with_mpi(bool json, Body body) {
  const bool is_launched = launched_rank() != nullptr;  // MPI_Init may set such variables too.
  start_mpi();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Printer printer(rank, json);
  ExitStatus status = kDone;
  try {
    status = body(printer);
  } catch (const Error& error) {
    status = error.code() == ErrorCode::communication ? abort_job(error, printer)
                                                      : report(error, printer);
  } catch (const std::exception&) {
    status = abort_job(current_error(), printer);
  }
  std::fflush(stdout);
  exit_if_call_is_abandoned(status, is_launched);
  finalize_mpi();
  return status;
}

/// Runs the body without starting MPI. Under a launcher, only the first process runs it.
template <class Body>
ExitStatus without_mpi(bool json, Body body) {
  if (const char* rank = launched_rank(); rank != nullptr && std::string_view(rank) != "0")
    return kDone;
  Printer printer(0, json);
  try {
    return body(printer);
  } catch (const std::exception&) {
    return report(current_error(), printer);
  }
}

ExitStatus run(int argc, const char* const* argv) {
  // The flag is looked for before parsing, since bad usage is reported as JSON too.
  const bool json = std::find(argv + 1, argv + argc, std::string_view("--json")) != argv + argc;
  Arguments arguments;
  try {
    arguments = parse_arguments(argc, argv);
  } catch (const Error& error) {
    return without_mpi(json, [&](Printer& printer) { return report(error, printer); });
  }
  if (arguments.command.empty()) {
    return without_mpi(json, [&](Printer& printer) {
      printer.text(arguments.text);
      return kDone;
    });
  }
  if (arguments.server)
    return without_mpi(json, [&](Printer& printer) { return run_client(arguments, printer); });
  if (arguments.solve.checkpoint || arguments.command == "serve") note_stop_signals();
  // Each connection's arena would keep the largest request that it ever saw. The limit binds only
  // if it is set before MPI starts its threads.
  if (arguments.command == "serve") mallopt(M_ARENA_MAX, 1);
  return with_mpi(json, [&](Printer& printer) { return run_command(arguments, printer); });
}

}  // namespace

ExitStatus abort_job(const Error& error, Printer& printer) {
  printer.lost_peer(error);
  std::this_thread::sleep_for(std::chrono::seconds(1));  // Lets the first rank print its JSON.
  MPI_Abort(MPI_COMM_WORLD, kEnvironmentFailed);
  return kEnvironmentFailed;
}

}  // namespace strake::cli

int main(int argc, char** argv) {
  using namespace strake::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit is then an error like a full disk.
  return after_flushing(run(argc, argv));
}
