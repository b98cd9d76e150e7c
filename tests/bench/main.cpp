#include <CLI/CLI.hpp>

#include <filesystem>
#include <set>

#include "core/formats/format.hpp"
#include "core/generators/problem.hpp"
#include "core/io/numbers.hpp"
#include "tests/bench/sweep.hpp"
#include "tests/bench/table.hpp"

namespace strake::bench {
namespace {

struct Routine {
  std::string name;
  Row (*on_size)(const Session&, char, Count);
  Row (*on_matrix)(const Session&, char, const std::string&);  ///< The sweep has neither.
  std::vector<std::string> usual;  ///< These sizes or inputs are the default.
  std::vector<std::string> usual_formats{"auto"};
};

std::vector<Routine> routines() {
  return {
      {"axpy", bench_axpy, nullptr, {"2^20", "2^24"}},
      {"read", bench_read, nullptr, {"1e8"}},
      {"spmv", nullptr, bench_spmv, {"poisson7:128", "cloud3d:64", "skewed:1000000"}},
      {"convert",
       nullptr,
       bench_convert,
       {"poisson7:128", "elasticity3d:32"},
       {"csc", "gebsr:3x3"}},
      {"check", nullptr, bench_check, {"poisson7:128"}, {"csr"}},
      {"trsm", nullptr, bench_trsm, {"poisson7:64", "cloud3d:32"}},
      {"trtri", bench_trtri, nullptr, {"500", "2000"}},
      {"precond",
       nullptr,
       bench_precond,
       {"hetero3d:32"},
       {"jacobi", "block-jacobi", "chebyshev", "fsai", "ic", "ilu", "ilut", "amg"}},
      {"cg", nullptr, bench_cg, {"poisson7:32", "poisson7:64"}},
      {"solve", nullptr, bench_solve, {"poisson7:64", "convdiff3d:64"}},
      {"sweep", nullptr, nullptr, {"hetero3d:32"}},
      {"auto", nullptr, bench_auto, {"poisson7:32", "elasticity3d:8"}},
      {"scale", nullptr, bench_scale, {"poisson7:32"}},
      {"refresh", nullptr, bench_refresh, {"poisson7:64", "cloud3d:32"}},
  };
}

Count parse_size(const std::string& text) {
  const bool is_power = text.starts_with("2^");
  const Count number = parse_whole(text.substr(is_power ? 2 : 0)).value_or(-1);
  if (is_power ? number < 0 || number > 53 : number < 1 || number > (Count{1} << 53U)) {
    fail(ErrorCode::invalid_argument, "'{}' is not a size such as 1000, 1e6 or 2^20", text);
  }
  return is_power ? Count{1} << number : number;
}

std::vector<Count> expand_sizes(const std::vector<std::string>& items) {
  constexpr std::size_t kMostSizes = 10'000;
  std::vector<Count> sizes;
  for (const std::string& item : items) {
    const std::vector<std::string> parts = CLI::detail::split(item, ':');
    if (parts.size() != 1 && parts.size() != 3) {
      fail(ErrorCode::invalid_argument, "a range is FIRST:LAST:STEP, not '{}'", item);
    }
    const Count first = parse_size(parts[0]);
    const Count last = parts.size() == 3 ? parse_size(parts[1]) : first;
    const Count step = parse_size(parts.back());
    if (last < first || sizes.size() + (last - first) / step >= kMostSizes) {
      fail(ErrorCode::invalid_argument, "'{}' must rise, and give under {} sizes", item,
           kMostSizes);
    }
    for (Count size = first; size <= last; size += step) sizes.push_back(size);
  }
  return sizes;
}

/// Lists the Matrix Market files in a folder, except those that hold one vector.
std::vector<std::string> matrices_in(const Context& context, const std::string& folder) {
  std::vector<std::string> files;
  for (const std::string file :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
    if (!file.ends_with(".mtx") && !file.ends_with(".mtx.gz")) continue;
    Input input(context, file);
    if (Access::state(input).header().columns > 1) files.push_back(file);
  }
  if (files.empty())
    fail(ErrorCode::invalid_input, "the folder {} has no matrix in a .mtx or .mtx.gz file", folder);
  return files;
}

/// Joins "LAPLACE2D 100" into one input, and gives a bare generator each of the sizes.
std::vector<std::string> expand_inputs(const Context& context,
                                       const std::vector<std::string>& words,
                                       const std::vector<Count>& sizes) {
  std::vector<std::string> inputs;
  for (std::size_t w = 0; w < words.size(); ++w) {
    const std::string& word = words[w];
    const bool is_bare = word.find_first_of(":./ ") == std::string::npos &&
                         (word == "random" || word == "skewed" || parse_problem(word + ":1"));
    if (is_bare && w + 1 < words.size() && parse_whole(words[w + 1])) {
      inputs.push_back(word + ":" + words[++w]);
    } else if (is_bare && !sizes.empty()) {
      for (const Count size : sizes) inputs.push_back(fmt::format("{}:{}", word, size));
    } else if (std::filesystem::is_directory(word)) {
      std::ranges::copy(matrices_in(context, word), std::back_inserter(inputs));
    } else {
      inputs.push_back(word);
    }
  }
  return inputs;
}

/// The format "all" leaves out dense, in which few matrices fit.
std::vector<std::string> formats_for(const Routine& routine, const Settings& settings) {
  if (routine.name == "precond") {
    const std::string asked = settings.options.get("precond");
    return asked == "auto" ? routine.usual_formats : std::vector{asked};
  }
  if (settings.formats != std::vector<std::string>{"all"})
    return settings.formats.empty() ? routine.usual_formats : settings.formats;
  std::vector<std::string> all;
  for (const std::string_view name : Format::names()) {
    if (name != "dense" && (routine.name != "check" || Format::parse(name).is_checkable()))
      all.emplace_back(name);
  }
  return all;
}

void declare_flags(CLI::App& app, Settings& settings) {
  app.add_option("INPUT", settings.inputs,
                 "Files, folders, generators (poisson7:64, LAPLACE2D 100), random:N or skewed:N");
  app.add_option("-n,--sizes", settings.sizes,
                 "Such as 1000,2^20,32:128:32: elements, bytes, orders, or N for a bare generator")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--type", settings.types, "Any of the BLAS letters s, d, c and z [d]");
  app.add_option("--repeats", settings.repeats, "Timed runs, of which the median is taken")
      ->check(CLI::Range(1, 100'000));
  app.add_option("--format", settings.formats,
                 "Formats for spmv, convert and check, or all; spmv takes auto and packed too")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--columns", settings.columns, "Of the vectors for axpy, trsm, cg and solve [1]")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option(
      "--gradient", settings.gradient,
      "The discrete gradient, for solve and scale; a bare generator takes the input's size");
  app.add_option("--coordinates", settings.coordinates,
                 "Of the nodes or the gradient's vertices; likewise");
  app.add_flag("--by-row", settings.by_row, "The vectors of trsm lie by row");
  app.add_option("--uplo", settings.uplo, "The triangle for trsm and trtri [lower]")
      ->check(CLI::IsMember({"lower", "upper"}));
  app.add_flag("--unit-diagonal", settings.unit_diagonal, "For trsm and trtri");
  app.add_option("--op", settings.operation, "The operation on the matrix in trsm [n]")
      ->check(CLI::IsMember({"n", "t", "c"}));
  app.add_flag_callback(
      "--no-levels", [&settings] { settings.levels = false; },
      "Leave out the level analysis of trsm");
  app.add_option("--digits", settings.digits, "Of each value in the file for read [17]")
      ->check(CLI::Range(1, 17));
  app.add_flag_callback(
      "--no-cpu-peer", [&settings] { settings.cpu_peer = false; },
      "Leave out BLAS, LAPACK and PETSc");
  app.add_flag("--json")->description("Print one JSON object");
  for (const Options::Description& option : Options::describe()) {
    if (option.name == "precision" || option.name == "op") continue;  // It has flags of its own.
    const std::string flag = "--" + CLI::detail::find_and_replace(option.name, "_", "-");
    (option.values.empty() ? app.add_flag(flag) : app.add_option(flag)->type_name(option.values))
        ->description(option.help)
        ->each([&settings, name = option.name](const std::string& value) {
          settings.options.set(name, value);
        })
        ->group("Strake's options");
  }
}

bool run_routine(const Routine& routine, const Settings& settings, bool json) {
  if (settings.types.empty() || settings.types.find_first_not_of("sdcz") != std::string::npos) {
    fail(ErrorCode::invalid_argument, "--type takes the letters s, d, c and z");
  }
  std::vector<std::string> words = settings.inputs;
  if (routine.on_size != nullptr)
    words.insert(words.end(), settings.sizes.begin(), settings.sizes.end());
  if (words.empty()) words = routine.usual;
  const std::vector<Count> sizes =
      expand_sizes(routine.on_size != nullptr ? words : settings.sizes);

  Session session{settings, Context(MPI_COMM_WORLD, settings.options), ""};
  Table table(session, routine.name, json);
  const auto add_row = [&](const auto& make) {
    session.device().reset_peak();
    table.add(session.runtime().comm().collectively(make));
  };
  for (const char type : settings.types) {
    if (routine.on_size != nullptr) {
      for (const Count size : sizes) add_row([&] { return routine.on_size(session, type, size); });
    } else if (routine.on_matrix == nullptr) {
      for (const std::string& input : expand_inputs(session.context, words, sizes)) {
        session.runtime().comm().collectively(
            [&] { bench_sweep(session, type, input, [&](const Row& row) { table.add(row); }); });
      }
    } else {
      for (const std::string& input : expand_inputs(session.context, words, sizes)) {
        for (const std::string& format : formats_for(routine, settings)) {
          session.format = format;
          add_row([&] { return routine.on_matrix(session, type, input); });
        }
      }
    }
  }
  return table.finish();
}

int run(int argc, char** argv, bool is_first, bool json) {
  CLI::App app("Times Strake beside its peers, and checks every result.", "strake-bench");
  std::string name;
  Settings settings;
  app.add_option("ROUTINE", name,
                 "axpy, spmv, convert, check, trsm, trtri, precond, cg, solve, sweep, auto, "
                 "refresh, scale or read")
      ->required();
  declare_flags(app, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    if (is_first) std::fputs(app.help().c_str(), stdout);
    return 0;
  } catch (const CLI::ParseError& error) {
    fail(ErrorCode::invalid_argument, "{}", error.what());
  }
  for (const Routine& routine : routines()) {
    if (routine.name == name) return run_routine(routine, settings, json) ? 0 : 1;
  }
  fail(ErrorCode::invalid_argument, "there is no routine '{}'; see --help", name);
}

}  // namespace
}  // namespace strake::bench

int main(int argc, char** argv) {
  using strake::ErrorCode;
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool json = std::find(argv + 1, argv + argc, std::string_view("--json")) != argv + argc;
  int status = 3;
  try {
    status = strake::bench::run(argc, argv, rank == 0, json);
  } catch (const strake::Error& error) {
    const ErrorCode code = error.code();
    if (rank == 0 || code == ErrorCode::communication) strake::bench::print_error(error, json);
    if (code == ErrorCode::communication) MPI_Abort(MPI_COMM_WORLD, status);
    if (code == ErrorCode::invalid_argument || code == ErrorCode::invalid_input) status = 2;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
  return status;
}
