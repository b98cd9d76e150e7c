#pragma once

#include <strake/options.hpp>

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace strake {

enum class Status {
  converged,  ///< Every column has passed the tests of docs/accuracy.md.
  iteration_limit,
  time_limit,
  stagnated,
  breakdown,
  zero_pivot,
  singular,
  interrupted,  ///< By a monitor.
};

std::string_view to_string(Status status);

/// What a solve did. It is the same on every rank. Later releases may add members.
struct Report {
  Status status = Status::converged;
  std::string message;          ///< Why it did not converge, or what rounding did not allow.
  std::int64_t iterations = 0;  ///< The most over the columns, summed over the attempts.
  double residual = 0;          ///< The largest ‖b − Ax‖₂ / ‖b‖₂ over the columns.
  /// The same with each row divided by its size.
  double backward_error = 0;
  /// The largest error in x over the largest value, as estimated. NaN if no estimate was made.
  double error_estimate = std::numeric_limits<double>::quiet_NaN();
  std::string checks;  ///< What the status rests on, in words.
  std::string advice;  ///< What the caller could give to make the solve faster; usually empty.
  /// With null vectors: the largest share of a column's norm that was removed from b to make the
  /// system consistent. The residual refers to the b that remains.
  double projection = 0;

  std::int64_t rows = 0;
  std::int64_t nnz = 0;
  std::int64_t columns = 0;         ///< The right-hand sides.
  std::int64_t fixed_unknowns = 0;  ///< Those that their own row sets, as boundary values are set.
  int ranks = 0;
  std::int64_t halo = 0;  ///< The elements that all ranks receive in one product.
  std::string device;
  std::string transport;
  std::string method;
  std::string precond;
  std::string storage;                 ///< The format of the first rank's local block.
  std::int64_t peak_device_bytes = 0;  ///< The most that any rank's context has held.
  /// The largest share of itself that a diagonal entry was moved by, to mend a pivot of the
  /// preconditioner. The residual is that of the system as given.
  double shift = 0;
  double fill = 0;  ///< The entries of sparse factors, incomplete or whole, over the matrix's.
  std::string factorisation;  ///< Of the methods dense and direct: "cholesky", "ldlt" or "lu".
  std::string factorised_by;  ///< The library that made it, and where that ran.

  /// A node of the tree of solvers that ran.
  struct Plan {
    /// What it is to its parent: "precond", or a path of the options such as "coarse". The root has
    /// no role.
    std::string role;
    std::string name;     ///< Such as "cg", "amg" or "scaling".
    std::string details;  ///< Its settings, in words.
    std::vector<Plan> parts;
  };
  Plan plan;

  /// The hierarchy of the preconditioner amg.
  struct Multigrid {
    struct Level {
      std::int64_t rows = 0;
      std::int64_t nnz = 0;
      int ranks = 0;               ///< The ranks that have rows of it.
      std::string precision = {};  ///< Of its matrix: "half", "single" or "double".
    };
    /// The first rank's, in the latest set-up.
    struct Seconds {
      double scaling = 0;
      double aggregation = 0;
      double patterns = 0;  ///< Of the transfers and the products.
      double interpolation = 0;
      double products = 0;
      double storage = 0;  ///< For the cycle, with the smoothers' spectra.
      double coarsest = 0;
    };
    std::vector<Level> levels;       ///< From the finest. Empty for other preconditioners.
    double operator_complexity = 0;  ///< All levels' entries over the finest's.
    std::string precision;           ///< Of the cycle: "single" or "double".
    std::string coarsest;  ///< How the last level is solved: "dense", "smoother" or "solver".
    /// "constants", "given", or "found" for a solid's rigid-body modes from its matrix.
    std::string near_nullspace;
    Seconds seconds;
  };
  Multigrid multigrid;

  /// One method with one preconditioner. Each starts from the best iterate so far.
  struct Attempt {
    std::string method;
    std::string precond;
    std::string details;  ///< Such as its drop tolerance, and what had to run on one rank.
    std::int64_t iterations = 0;
    double residual = 0;
    struct Seconds {
      double setup = 0;
      double solve = 0;
    };
    Seconds seconds;
    std::string reason;  ///< Why it was left; empty if it converged.
  };
  std::vector<Attempt> attempts;  ///< The members above describe the last that could be set up.

  struct Seconds {
    double read = 0;
    double setup = 0;  ///< Since the solve before, with every attempt but the last.
    double solve = 0;
  };
  Seconds seconds;  ///< Each is the slowest rank's.

  Options options;  ///< With every "auto" that affects the result resolved.

  bool reused_setup = false;     ///< Nothing has been set up since the solve before.
  bool resumed = false;          ///< It took up a checkpoint.
  std::string checkpoint_error;  ///< Why the last save failed; empty if it did not.

  struct Phase {
    std::string name;
    std::int64_t calls = 0;
    double seconds = 0;  ///< Of all its calls.
    double bytes = 0;    ///< The least that all ranks must move in them; 0 if that is not known.
  };
  std::vector<Phase> profile;  ///< Of the last attempt, with the option profile.
};

/// As the command line prints it.
std::string to_json(const Report& report);

/// Where a running solve stands. The residual is the method's own estimate, relative to ‖b‖₂.
struct Progress {
  std::int64_t column = 0;
  std::int64_t iteration = 0;  ///< With those of earlier attempts.
  double residual = 0;
  int attempt = 0;  ///< Its place among the report's.
};

}  // namespace strake
