#include "arguments.hpp"

#include <strake/detail/spelling.hpp>
#include <strake/strake.hpp>

#include <algorithm>
#include <cmath>

#include "errors.hpp"
#include "flags.hpp"

namespace strake::cli {
namespace {

constexpr const char* kExitStatuses =
    "Exit status: 0 done, 1 the answer is no (not converged, a fault, a difference),\n"
    "2 bad usage or input, 3 the environment failed (memory, disk, GPU, network).";

[[noreturn]] void refuse_extra(const std::string& word, const CLI::App& command) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  const std::string hint =
      word.starts_with("--")
          ? detail::suggestion(flag_for(CLI::detail::to_lower(word.substr(2, word.find('=') - 2))),
                               {flags.begin(), flags.end()})
          : "";
  const std::string name = "'strake " + command.get_name();
  refuse_argument(name + "' does not take '" + word + "'" +
                  (hint.empty() ? "; see " + name + " --help'" : hint));
}

std::string names_of_commands(CLI::App& app) {
  std::string names;
  for (const CLI::App* command : app.get_subcommands({})) names += command->get_name() + ", ";
  return names;
}

void apply_setting(Options& options, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  if (equals == 0 || equals == std::string::npos)
    refuse_argument("--set takes PATH=VALUE, such as coarse.precond=direct, not '" + setting + "'");
  try {
    options.set(setting.substr(0, equals), setting.substr(equals + 1));
  } catch (const Error& error) {
    throw Error(error.code(), "--set " + setting + ": " + error.what());
  }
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
  add_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    arguments.text = app.help();
    return arguments;
  } catch (const CLI::CallForVersion& request) {
    arguments.text = std::string(request.what()) + "\n";
    return arguments;
  } catch (const CLI::ParseError& error) {
    refuse_argument(error.what());
  }

  if (!app.remaining().empty() || app.get_subcommands().empty()) {
    refuse_argument(
        (app.remaining().empty() ? "" : "there is no command '" + app.remaining()[0] + "'; ") +
        "give one of the commands " + names_of_commands(app) + "or see 'strake --help'");
  }
  const CLI::App& command = *app.get_subcommands().front();
  for (const std::string& word : command.remaining()) {
    if (word != "--") refuse_extra(word, command);
  }
  if (arguments.solve.checkpoint &&
      (arguments.solve.checkpoint->empty() || arguments.solve.repeat > 1))
    refuse_argument("--checkpoint needs a file's name, and does not go with --repeat");
  if (command.get_option_no_throw("MATRIX") != nullptr && command.count("MATRIX") == 0)
    refuse_argument("give a MATRIX: a file, or a generator such as poisson7:64");
  if (std::isnan(arguments.diff.tolerance) || arguments.diff.tolerance < 0)
    refuse_argument("--tolerance must be 0 or more");
  if (arguments.output == "-") arguments.output = "/dev/stdout";
  if (arguments.solve.history == "-") arguments.solve.history = "/dev/stdout";
  if (arguments.solve.checkpoint == "-")
    refuse_argument("--checkpoint needs a file, not standard output");
  if (arguments.output == "/dev/stdout" && command.get_name() == "slice")
    refuse_argument(
        "a slice is three files, so -o needs a prefix for their names, not standard output");
  arguments.command = command.get_name();
  return arguments;
}

bool names_rhs_file(const std::string& rhs) {
  return rhs != "ones" && rhs != "row-sums" && rhs != "random";
}

bool names_nullspace_file(const std::string& nullspace) {
  return nullspace != "constant" && nullspace != "none";
}

Options with_flags(Options options, const Arguments& arguments) {
  for (const auto& [name, value] : arguments.option_flags) options.set(name, value);
  for (const std::string& setting : arguments.settings) apply_setting(options, setting);
  // A history needs each residual, so the host must read the state after every iteration.
  if (arguments.solve.history && options.get("batch") == "auto") options.set("batch", 1);
  if (arguments.command == "solve" && std::ranges::count(options.names(), "expected_solves") == 0)
    options.set("expected_solves", 1);
  return options;
}

}  // namespace strake::cli
