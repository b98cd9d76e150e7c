#include "dist/solve/fallback_sequence.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/krylov/methods.hpp"
#include "dist/direct/mumps.hpp"

namespace strake::detail {
namespace {

struct Traits {
  bool is_open = false;  ///< Neither the method nor the preconditioner is named.
  bool may_factorise = false;
  bool is_definite = false;  ///< As far as an inspection can tell.
  bool is_elliptic = false;
  bool has_diagonal = false;  ///< With no zero.
  /// The named method needs a definite preconditioner, and none can be made from this matrix.
  bool must_go_bare = false;
};

bool if_elliptic(const Traits& a) { return a.is_elliptic && !a.must_go_bare; }
bool if_diagonal(const Traits& a) { return a.has_diagonal && !a.must_go_bare; }
bool if_definite(const Traits& a) { return a.is_definite; }
bool if_bare(const Traits& a) { return a.must_go_bare; }
bool unless_bare(const Traits& a) { return !a.must_go_bare; }
bool if_direct(const Traits& a) { return a.may_factorise; }
bool if_open(const Traits& a) { return a.is_open; }

struct Rung {
  std::string_view precond;
  std::string_view method_if_definite;
  std::string_view method;
  bool (*suits)(const Traits&);
  /// About the iterations that cost as much as the next rung, for a small matrix on a CPU.
  double budget;
  Turn turn;
  double drop_tolerance = 0;
  double restart = 0;
};

constexpr double kNoBudget = 0;

// clang-format off
constexpr auto kLadder = std::to_array<Rung>({
    // precond  if definite  otherwise   suits         budget     turn                    drop   restart
    {"amg",     "cg",        "bicgstab", if_elliptic,  100,       Turn::always},
    {"jacobi",  "cg",        "bicgstab", if_diagonal,  200,       Turn::always},
    {"none",    "cg",        "bicgstab", if_bare,      kNoBudget, Turn::always},
    {"jacobi",  "minres",    "minres",   if_definite,  400,       Turn::after_breakdown},
    {"ilut",    "cg",        "gmres",    unless_bare,  100,       Turn::always,           1e-4},
    {"none",    "direct",    "direct",   if_direct,    kNoBudget, Turn::always},
    {"jacobi",  "idr",       "idr",      if_diagonal,  1000,      Turn::without_factors},
    {"ilut",    "gmres",     "gmres",    unless_bare,  1000,      Turn::without_factors,  1e-12, 100},
    {"none",    "lsqr",      "lsqr",     if_open,      20000,     Turn::last},
});
// clang-format on

/// Multigrid is for matrices like those of elliptic equations: definite, or else nearly dominant as
/// upwinding leaves them. It does not pay on a small one, or where dominance lets Jacobi do well.
template <class T>
bool multigrid_pays(Inspection<T>& inspection) {
  constexpr Count kFewestRows = 2000;
  const Count rows = inspection.free_rows();
  if (rows < kFewestRows) return false;
  if (100 * (rows - inspection.dominance().clearly_dominant) < rows) return false;
  return inspection.is_nearly_dominant() || inspection.may_be_definite();
}

template <class T>
Traits traits_of(Inspection<T>& inspection, const Options& asked, bool has_near_nullspace) {
  const std::string method = asked.get("method");
  const bool chooses_precond = asked.get("precond") == "auto";
  Traits traits;
  traits.is_open = method == "auto" && chooses_precond;
  traits.may_factorise = kMumpsBuilt && traits.is_open && asked.get("no_direct") == "false";
  // Restricted Schwarz is not Hermitian, and one rank gets the method that several would.
  traits.is_definite = asked.get("precond") != "ilu" && asked.get("preprocess") != "match" &&
                       inspection.may_be_definite();
  traits.has_diagonal = !chooses_precond || inspection.diagonal.zeros == 0;
  traits.is_elliptic =
      chooses_precond && traits.has_diagonal && (has_near_nullspace || multigrid_pays(inspection));
  traits.must_go_bare =
      method != "auto" && method_named<T>(method).needs_hermitian() && !traits.is_definite;
  return traits;
}

/// Factors grow faster than their matrix, and are made on the host, so the larger a matrix and the
/// faster its device, the more iterations they are worth.
template <class T>
double budget_factor(const DistMatrix<T>& matrix) {
  constexpr double kSmallRows = 5000;
  constexpr double kMostGpuGain = 30;
  constexpr double kEntriesPerLaunch =
      50'000;  // What a CPU multiplies while a GPU takes a small step.
  const double by_size =
      std::sqrt(std::max(static_cast<double>(matrix.rows.total()) / kSmallRows, 1.0));
  if (matrix.runtime.device().backend() == Backend::cpu) return by_size;
  const double entries = static_cast<double>(matrix.entries) / matrix.rows.ranks();
  return by_size * std::clamp(entries / kEntriesPerLaunch, 1.0, kMostGpuGain);
}

Options options_on(const Rung& rung, const Traits& traits, Options options) {
  const auto offer = [&](const char* name, auto value) {
    if (options.get(name) == "auto") options.set(name, value);
  };
  offer("method", traits.is_definite ? rung.method_if_definite : rung.method);
  offer("precond", rung.precond);
  if (rung.drop_tolerance > 0 && options.get("precond") == "ilut")
    offer("drop_tolerance", rung.drop_tolerance);
  if (rung.restart > 0) offer("restart", rung.restart);
  return options;
}

}  // namespace

template <class T>
std::vector<Plan> plans_for(Inspection<T>& inspection, const Options& asked,
                            bool has_near_nullspace) {
  const bool chooses_precond = asked.get("precond") == "auto";
  if (!chooses_precond && asked.get("method") != "auto") return {{asked, {}, Turn::always}};
  const Traits traits = traits_of(inspection, asked, has_near_nullspace);
  const double factor = budget_factor(inspection.matrix);
  std::vector<Plan> plans;
  for (const Rung& rung : kLadder) {
    if (!rung.suits(traits)) continue;
    Plan plan{options_on(rung, traits, asked), {}, rung.turn};
    // Another method seldom repays leaving one that is merely slow.
    if (chooses_precond && rung.budget != kNoBudget)
      plan.budget = static_cast<Count>(factor * rung.budget);
    const auto repeats = [&](const Plan& earlier) {
      return std::ranges::all_of(
          std::array{"method", "precond", "drop_tolerance"},
          [&](const char* name) { return earlier.options.get(name) == plan.options.get(name); });
    };
    if (std::ranges::none_of(plans, repeats)) plans.push_back(std::move(plan));
  }
  return plans;
}

template <class T>
std::vector<Plan> plans_for(System<T>& system, const Options& asked) {
  if (asked.get("method") != "auto") return {{asked, {}, Turn::always}};
  Operator<T>* preconditioner = system.callers_preconditioner.get();
  const bool is_bare = preconditioner == nullptr;
  const Count first_row = system.matrix.first_row();
  std::vector<Plan> plans;
  const auto add = [&](const char* method, Turn turn) {
    plans.push_back({Options(asked).set("method", method), {}, turn});
  };
  if (acts_hermitian(system.space, system.solved(), first_row) &&
      (is_bare || acts_hermitian(system.space, *preconditioner, first_row))) {
    add(is_bare ? "cg" : "fcg", Turn::always);
    add("minres", Turn::after_breakdown);
  }
  add("bicgstab", Turn::always);
  add(is_bare ? "gmres" : "fgmres", Turn::always);
  if (asked.get("restart") == "auto") plans.back().options.set("restart", 100);
  return plans;
}

#define STRAKE_INSTANTIATE(T)                                       \
  template std::vector<Plan> plans_for(System<T>&, const Options&); \
  template std::vector<Plan> plans_for(Inspection<T>&, const Options&, bool);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
