#include "flags.hpp"

#include <fmt/core.h>
#include <strake/arrays.hpp>

#include <algorithm>
#include <set>
#include <sstream>

namespace strake::cli {
namespace {

/// The parser gives a flag the next word whatever it is, so a forgotten name would swallow a flag.
CLI::Validator no_flag() {
  const auto judge = [](const std::string& word) {
    const bool is_flag = word.starts_with("--") || (word.size() == 2 && word.front() == '-');
    if (!is_flag) return std::string();
    return fmt::format("a file's name is missing before '{0}'; write ./{0} for a file of that name",
                       word);
  };
  return {judge, ""};
}

CLI::Option* add_path(CLI::App& command, const std::string& flag, const std::string& values,
                      std::optional<std::string>& path, const std::string& help) {
  return command
      .add_option_function<std::string>(
          flag, [&path](const std::string& value) { path = value; }, help)
      ->check(no_flag())
      ->type_name(values);
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.allow_extras();
  command.add_flag("--json")->description("Print one JSON object, on failure too");
  return command;
}

CLI::App& add_matrix(CLI::App& command, Arguments& arguments) {
  command
      .add_option("MATRIX", arguments.matrix,
                  "A Matrix Market, PETSc, Harwell- or Rutherford-Boeing file, or a generator such "
                  "as poisson7:64")
      ->type_name("");
  return command;
}

/// Adds --config, and a flag for each option named in `only`, or for every option if it is empty.
CLI::App& add_options(CLI::App& command, Arguments& arguments, const std::set<std::string>& only) {
  add_path(command, "--config", "FILE", arguments.config, "Options as JSON; flags override them");
  for (const Options::Description& option : Options::describe()) {
    if (!only.empty() && !only.contains(option.name)) continue;
    if (option.name == "nullspace") continue;  // add_nullspace_flag extends it to files.
    const auto note = [&arguments, key = option.name](const std::string& value) {
      arguments.option_flags.emplace_back(key, value);
    };
    CLI::Option* flag = option.values.empty()
                            ? command.add_flag(flag_for(option.name))
                            : command.add_option(flag_for(option.name))
                                  ->type_name(option.values + " [" + option.default_value + "]");
    flag->description(option.help)->each(note)->group("Options that --config takes too");
  }
  return command;
}

void add_rhs_flag(CLI::App& command, Arguments& arguments) {
  command.add_option("--rhs", arguments.solve.rhs, "The right-hand side, one column or many")
      ->check(no_flag())
      ->type_name("FILE|ones|row-sums|random [ones]");
}

void add_nullspace_flag(CLI::App& solve, Arguments& arguments) {
  const auto note = [&arguments](const std::string& value) {
    const bool is_file = names_nullspace_file(value);
    if (is_file) arguments.solve.nullspace = value;
    // A file replaces a constant null vector that --config names.
    arguments.option_flags.emplace_back("nullspace", is_file ? "none" : value);
  };
  solve
      .add_option_function<std::string>(
          "--nullspace", note, "Exact null vectors; b is projected, and x is orthogonal to them")
      ->check(no_flag())
      ->type_name("FILE|constant|none [none]");
}

void add_coupling_flags(CLI::App& solve, Arguments::Solve& asked) {
  add_path(solve, "--fields", "FILE", asked.fields,
           "The field of each row, as a whole number from 0");
  add_path(solve, "--schur-matrix", "FILE", asked.schur_matrix,
           "Stands for the last field's Schur complement, as a pressure mass matrix does");
  add_path(solve, "--gradient", "FILE", asked.gradient,
           "The discrete gradient of edge elements: edges by vertices");
  add_path(solve, "--coordinates", "FILE", asked.coordinates,
           "A row for each node or vertex, with 2 or 3 columns");
}

void add_solve_flags(CLI::App& solve, Arguments& arguments) {
  solve.add_option("--set")
      ->description("An option of an inner solver, such as coarse.precond=direct; repeatable")
      ->each([&arguments](const std::string& setting) { arguments.settings.push_back(setting); })
      ->trigger_on_parse()
      ->type_name("PATH=VALUE");
  add_rhs_flag(solve, arguments);
  add_path(solve, "--precond-matrix", "FILE", arguments.solve.precond_matrix,
           "Build the preconditioner from this matrix; the iteration still uses MATRIX");
  add_nullspace_flag(solve, arguments);
  add_path(solve, "--x0", "FILE", arguments.solve.x0, "The initial guess; zero without it");
  add_path(solve, "--near-nullspace", "FILE", arguments.solve.near_nullspace,
           "Near-null vectors for amg, such as rigid-body modes");
  add_coupling_flags(solve, arguments.solve);
  add_path(solve, "-o,--output", "FILE", arguments.output,
           "Write the solution, or the best iterate: .mtx, .petsc, .csv or .tsv");
  add_path(solve, "--history", "FILE", arguments.solve.history,
           "Write each iteration's residual: .csv, .tsv, or .svg for a plot");
  add_path(solve, "--checkpoint", "FILE", arguments.solve.checkpoint,
           "Save progress there, and resume from it if it exists");
  add_path(solve, "--server", "SOCKET", arguments.server, "Have a running 'strake serve' do it");
  solve.add_option("--repeat", arguments.solve.repeat, "Set up and solve N times; report the last")
      ->type_name("N")
      ->check(CLI::Range(1, kMostRepeats).description(""));
  solve.add_flag("--progress", arguments.solve.progress,
                 "Show progress even if standard error is no terminal, as under mpirun");
}

CLI::Validator one_of(const std::vector<std::string>& words) {
  return CLI::IsMember(words, CLI::ignore_case).description("");
}

void add_check_flags(CLI::App& check, Arguments::Check& asked) {
  check.add_option("--format", asked.format, "Judge the entries in this format's order")
      ->type_name("csr|csc|coo|ell|gebsr|gebsc [csr]");
  check
      .add_option("--type", asked.type,
                  "All but general store one triangle; without it, as the file says")
      ->transform(one_of({"general", "symmetric", "hermitian", "triangular"}))
      ->type_name("general|symmetric|hermitian|triangular");
  check.add_option("--uplo", asked.uplo, "The stored triangle")
      ->transform(one_of({"lower", "upper"}))
      ->type_name("lower|upper [lower]");
  check.add_flag("--sorted", asked.sorted, "The indices must ascend");
}

void add_convert_flags(CLI::App& convert, Arguments& arguments) {
  std::vector<Step>& steps = arguments.convert.steps;
  add_path(convert, "OUT", "", arguments.output, "A name that ends in .mtx, .mtx.gz or .petsc")
      ->required();
  convert
      .add_option("--index-bits", arguments.convert.index_bits,
                  "Of a PETSc file; without it, the fewer that will do")
      ->check(one_of({"32", "64"}))
      ->type_name("32|64");
  const auto add_step = [&](const std::string& name, const std::string& values,
                            const std::string& help) {
    const auto note = [&steps, name](const std::string& value) {
      if (name != "via") return steps.push_back({name, value});
      for (const std::string& format : CLI::detail::split(value, ','))
        steps.push_back({name, full_format_name(format)});
    };
    CLI::Option* step =
        values.empty()
            ? convert.add_flag_callback(
                  "--" + name, [note] { note(""); }, help)
            : convert.add_option("--" + name)->description(help)->each(note)->type_name(values);
    return step->trigger_on_parse()->group("Steps, which run in the order given");
  };
  add_step("via", "FORMAT[,FORMAT...]",
           "To each format, such as ell, sellp:8:8 or gebsc:2x3:col, and back");
  add_step("transpose", "", "Swap rows and columns");
  add_step("conjugate-transpose", "", "The same, and conjugate");
  add_step("lower", "", "Keep the lower triangle with the diagonal");
  add_step("upper", "", "Keep the upper triangle with the diagonal");
  add_step("merge-upper", "FILE", "Keep the strict lower part, and add that file's upper triangle")
      ->check(no_flag());
  add_step("drop-zeros", "", "Remove the entries that are exactly zero");
  add_step("scale", "unit-row|unit-col|unit-row-col|unit-diag",
           "Scale the rows, the columns or both")
      ->transform(one_of({"unit-row", "unit-col", "unit-row-col", "unit-diag"}));
}

void add_diff_flags(CLI::App& diff, Arguments::Diff& asked) {
  diff.add_option("OTHER", asked.other, "The matrix to subtract")->type_name("")->required();
  diff.add_option("--tolerance", asked.tolerance, "The largest norm that still counts as equal")
      ->type_name("X [0]");
}

void add_slice_flags(CLI::App& slice, Arguments& arguments) {
  // Without this validator, the parser would read 010 as octal.
  const CLI::Validator decimal(
      [](std::string& text) {
        if (text.empty() || text.size() > 18 ||
            text.find_first_not_of("0123456789") != std::string::npos)
          return fmt::format("'{}' is not a whole number from 0 up", text);
        text = std::to_string(std::stoll(text));
        return std::string();
      },
      "");
  slice.add_option("--slices", arguments.slice.slices, "How many slices there are")
      ->transform(decimal)
      ->type_name("P")
      ->required();
  slice.add_option("--index", arguments.slice.index, "Which to write, from 0")
      ->transform(decimal)
      ->type_name("S")
      ->required();
  add_path(slice, "-o,--output", "PREFIX", arguments.output,
           "Write PREFIX.padded.mtx, PREFIX.local.mtx and PREFIX.nonlocal.mtx")
      ->required();
}

void add_triangle_flags(CLI::App& command, Arguments& arguments, const std::string& result) {
  command.add_option("--uplo", arguments.triangular.uplo, "The triangle; the other is ignored")
      ->transform(one_of({"lower", "upper"}))
      ->type_name("lower|upper")
      ->required();
  command.add_flag("--unit-diagonal", arguments.triangular.unit_diagonal,
                   "Take the diagonal to be ones");
  add_path(command, "-o,--output", "FILE", arguments.output,
           "Write " + result + ": .mtx, .petsc, .csv or .tsv")
      ->required();
}

std::complex<double> parse_alpha(const std::string& text) {
  std::istringstream stream(text);
  double real = 0;
  double imaginary = 0;
  const bool has_real = static_cast<bool>(stream >> real);
  const bool has_both = has_real && (stream.peek() == '+' || stream.peek() == '-');
  const bool has_numbers = has_both ? static_cast<bool>(stream >> imaginary) : has_real;
  const std::string rest(std::istreambuf_iterator<char>(stream), {});
  if (has_numbers && (rest == "i" || rest == "j"))
    return has_both ? std::complex(real, imaginary) : std::complex(0.0, real);
  if (has_numbers && !has_both && rest.empty()) return real;
  throw CLI::ValidationError("--alpha",
                             "'" + text + "' is not a finite number such as -0.5 or 1+2i");
}

void add_trsm_flags(CLI::App& trsm, Arguments& arguments) {
  Arguments::Triangular& asked = arguments.triangular;
  add_triangle_flags(trsm, arguments, "X");
  add_rhs_flag(trsm, arguments);
  trsm.add_option("--op", asked.operation, "None, the transpose or the conjugate transpose")
      ->transform(one_of({"n", "t", "c"}))
      ->type_name("n|t|c [n]");
  const auto set_alpha = [&asked](const std::string& text) { asked.alpha = parse_alpha(text); };
  trsm.add_option_function<std::string>("--alpha", set_alpha, "Scales B; real, or such as 1+2i")
      ->type_name("X [1]");
  trsm.add_flag_callback(
      "--no-levels", [&asked] { asked.level_analysis = false; },
      "Take the rows in turn, without the level analysis");
}

}  // namespace

std::string flag_for(std::string name) {
  std::replace(name.begin(), name.end(), '_', '-');
  return "--" + name;
}

void add_commands(CLI::App& app, Arguments& arguments) {
  const std::set<std::string> of_context{"device",      "gpu",          "transport",
                                         "mpi_buffers", "memory_limit", "peer_timeout"};
  const auto add = [&](const std::string& name, const std::string& help) -> CLI::App& {
    std::set<std::string> options = of_context;
    options.insert("scalar");
    if (name != "check") options.insert({"precision", "partition"});
    if (name == "solve") options.clear();
    return add_options(add_matrix(add_command(app, name, help), arguments), arguments, options);
  };
  add_solve_flags(add("solve", "Solve Ax = b"), arguments);
  add_path(add("info", "Describe a matrix"), "--spy", "FILE.png", arguments.output,
           "Draw its pattern");
  add("print", "Show a matrix's entries, or those in its corners");
  add_check_flags(add("check", "Find the first fault in the entries as stored"), arguments.check);
  add_convert_flags(add("convert", "Write a matrix to another file, after any steps"), arguments);
  add_diff_flags(add("diff", "Measure the difference of two matrices"), arguments.diff);
  add_slice_flags(add("slice", "Write one slice of a square matrix's rows"), arguments);
  add_trsm_flags(add("trsm", "Solve op(A) X = alpha B for a sparse triangle"), arguments);
  add_triangle_flags(add("trtri", "Invert a triangle, densely"), arguments, "the inverse");
  add_options(add_command(app, "serve", "Stay resident, and solve for clients"), arguments,
              of_context)
      .add_option("--socket", arguments.socket, "The Unix socket to listen on")
      ->check(no_flag())
      ->type_name("PATH")
      ->required();
  for (const auto& [name, help] : {std::pair("status", "Ask a server what it holds"),
                                   std::pair("stop", "End a server, after its current request")}) {
    add_path(add_command(app, name, help), "--server", "SOCKET", arguments.server, "Its socket")
        ->required();
  }
  CLI::App& doctor =
      add_command(app, "doctor", "Show the ranks' places, test their links, name what is wrong");
  doctor.add_flag("--verify", arguments.verify,
                  "Also solve over each transport, compare with one rank, and time weak scaling");
  add_options(doctor, arguments, of_context);
}

}  // namespace strake::cli
