#pragma once

#include <strake/options.hpp>

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace strake::cli {

constexpr int kMostRepeats = 1'000'000;

/// A flag of `convert`, without its dashes, and its value.
struct Step {
  std::string name;
  std::string value;
};

struct Arguments {
  std::string command;  ///< Empty if there is only text to show.
  std::string text;     ///< The help or the version.
  std::string matrix;
  std::optional<std::string> output;
  std::optional<std::string> config;
  std::optional<std::string> server;
  std::string socket;
  bool verify = false;
  std::vector<std::pair<std::string, std::string>> option_flags;
  std::vector<std::string> settings;  ///< The PATH=VALUE of each --set, in order.

  struct Solve {
    std::string rhs = "ones";
    std::optional<std::string> x0;
    std::optional<std::string> precond_matrix;
    std::optional<std::string> near_nullspace;
    std::optional<std::string> nullspace;  ///< A file. The words of --nullspace set the option.
    std::optional<std::string> fields;
    std::optional<std::string> schur_matrix;
    std::optional<std::string> gradient;
    std::optional<std::string> coordinates;
    std::optional<std::string> history;
    std::optional<std::string> checkpoint;
    int repeat = 1;
    bool progress = false;
  } solve;
  struct Check {
    std::string format = "csr";
    std::string type;
    std::string uplo;
    bool sorted = false;
  } check;
  struct Convert {
    std::vector<Step> steps;
    int index_bits = 0;
  } convert;
  struct Diff {
    std::string other;
    double tolerance = 0;
  } diff;
  struct Slice {
    std::int64_t slices = 0;
    std::int64_t index = 0;
  } slice;
  struct Triangular {
    std::string uplo;
    bool unit_diagonal = false;
    std::string operation = "n";
    std::complex<double> alpha = 1;
    bool level_analysis = true;
  } triangular;
};

/// Throws Error on bad usage.
Arguments parse_arguments(int argc, const char* const* argv);

/// Whether the value names a file, and is none of the words that its flag or field also takes.
bool names_rhs_file(const std::string& rhs);
bool names_nullspace_file(const std::string& nullspace);

/// Returns `options` as changed by the flags, and then by each --set.
Options with_flags(Options options, const Arguments& arguments);

}  // namespace strake::cli
