#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <strake/strake.hpp>

#include <algorithm>
#include <set>

namespace strake::cli {
namespace {

constexpr const char* kExitStatuses =
    "Exit status: 0 done (for solve: converged), 1 not converged, 2 bad usage or input,\n"
    "3 the environment failed (memory, disk, GPU, network).";

std::string flag_for(std::string name) {
  std::replace(name.begin(), name.end(), '_', '-');
  return "--" + name;
}

void add_text(CLI::App& command, const std::string& flag, const std::string& values,
              std::optional<std::string>& text, const std::string& help) {
  command
      .add_option_function<std::string>(
          flag, [&text](const std::string& value) { text = value; }, help)
      ->type_name(values);
}

/// Adds the options named in `only`, or all if it is empty.
CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help,
                      Arguments& arguments, const std::set<std::string>& only) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.allow_extras();
  command
      .add_option("MATRIX", arguments.matrix,
                  "A Matrix Market file (.mtx, .mtx.gz), or a generator such as poisson7:64")
      ->type_name("");
  command.add_flag("--json")->description("Print one JSON object, on failure too");
  add_text(command, "--config", "FILE", arguments.config, "Options as JSON; flags override them");
  for (const Options::Description& option : Options::describe()) {
    if (!only.empty() && !only.contains(option.name)) continue;
    const auto note = [&arguments, key = option.name](const std::string& value) {
      arguments.option_flags.emplace_back(key, value);
    };
    command.add_option(flag_for(option.name))
        ->description(option.help)
        ->each(note)
        ->type_name(option.values + " [" + option.default_value + "]")
        ->group("Options that --config takes too");
  }
  return command;
}

void add_solve_flags(CLI::App& solve, Arguments& arguments) {
  solve.add_option("--rhs", arguments.rhs, "The right-hand side, one column or many")
      ->type_name("FILE|ones|row-sums|random [ones]");
  add_text(solve, "--x0", "FILE", arguments.x0, "The initial guess; zero without it");
  add_text(solve, "-o,--output", "FILE", arguments.output,
           "Write the solution, or the best iterate, as a Matrix Market array");
  solve.add_option("--repeat", arguments.repeat, "Set up and solve N times; report the last")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  solve.add_flag("--progress", arguments.progress,
                 "Show progress even if standard error is no terminal, as under mpirun");
}

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid_argument, message);
}

[[noreturn]] void refuse_extra(const std::string& word, const std::string& command) {
  std::string message = "'strake " + command + "' does not take '" + word + "'";
  if (word.starts_with("--") && command == "solve") {
    try {
      const std::string name = word.substr(2, word.find('=') - 2);
      static_cast<void>(Options().get(name));
      message += "; did you mean '" + flag_for(CLI::detail::to_lower(name)) + "'?";
    } catch (const Error& unknown) {
      const std::string text = unknown.what();
      const std::string lead = "; did you mean '";
      const std::size_t hint = text.rfind(lead);
      if (hint != std::string::npos) message += lead + flag_for(text.substr(hint + lead.size()));
    }
  }
  refuse(message + (message.ends_with('?') ? "" : "; see 'strake " + command + " --help'"));
}

}  // namespace

Arguments parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Solves sparse linear systems on GPUs and CPUs, alone or under mpirun.", "strake");
  app.option_defaults()->take_last();
  app.footer(kExitStatuses);
  app.allow_extras()->require_subcommand(0, 1);
  app.set_version_flag("--version", "strake " + std::string(version()));
  app.add_flag("--json")->group("");
  CLI::App& solve = add_command(app, "solve", "Solve Ax = b", arguments, {});
  add_solve_flags(solve, arguments);
  CLI::App& info = add_command(
      app, "info", "Describe a matrix", arguments,
      {"precision", "device", "transport", "partition", "memory_limit", "peer_timeout"});
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    arguments.text = app.help();
    return arguments;
  } catch (const CLI::CallForVersion& request) {
    arguments.text = std::string(request.what()) + "\n";
    return arguments;
  } catch (const CLI::ParseError& error) {
    refuse(error.what());
  }

  if (!app.remaining().empty() || !(solve.parsed() || info.parsed())) {
    refuse((app.remaining().empty() ? "" : "there is no command '" + app.remaining()[0] + "'; ") +
           "give the command solve or info, or see 'strake --help'");
  }
  const CLI::App& command = solve.parsed() ? solve : info;
  for (const std::string& word : command.remaining()) {
    if (word != "--") refuse_extra(word, command.get_name());
  }
  if (command.count("MATRIX") == 0)
    refuse("give a MATRIX: a file, or a generator such as poisson7:64");
  if (arguments.output == "-") arguments.output = "/dev/stdout";
  if (arguments.output == "/dev/stdout" && app.count("--json") + command.count("--json") > 0) {
    refuse("with --json, standard output holds the report alone; give -o a file");
  }
  arguments.command = solve.parsed() ? Command::solve : Command::info;
  return arguments;
}

Options gather_options(const Arguments& arguments) {
  Options options = arguments.config ? read_options(MPI_COMM_WORLD, *arguments.config) : Options();
  for (const auto& [name, value] : arguments.option_flags) options.set(name, value);
  return options;
}

}  // namespace strake::cli
