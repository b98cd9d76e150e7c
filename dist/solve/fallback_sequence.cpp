#include "dist/solve/fallback_sequence.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/krylov/methods.hpp"
#include "dist/direct/cudss.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/preconditioners/composite.hpp"
#include "dist/preconditioners/option_tree.hpp"

namespace strake::detail {
namespace {

/// What decides the stages that suit a system.
struct Traits {
  bool is_open = false;  ///< Neither the method nor the preconditioner is named.
  bool may_factorise = false;
  bool has_precond_matrix = false;
  bool is_definite = false;  ///< As far as an inspection can tell.
  bool is_elliptic = false;
  bool has_diagonal = false;  ///< With no zero.
  /// The named method needs a definite preconditioner, and none can be made from this matrix.
  bool is_unpreconditioned = false;
  /// The preconditioners that its structure calls for, or the one of those that is named.
  std::vector<std::string_view> structured = {};
  /// Products are so cheap that the basis of GMRES would take most of the time and the memory.
  bool has_mass_block = false;
  /// It is far from dominant, so the cycle may amplify a few modes, which GMRES bears best.
  bool is_stabilised = false;
  Count row_length = 0;        ///< The mean.
  bool is_convective = false;  ///< A saddle point whose Schur complement is left open.
};

bool if_convective(const Traits& a) {
  return a.is_convective && std::ranges::count(a.structured, "fieldsplit") > 0;
}
bool if_elliptic(const Traits& a) { return a.is_elliptic && !a.is_unpreconditioned; }
bool if_diagonal(const Traits& a) { return a.has_diagonal && !a.is_unpreconditioned; }
bool if_definite(const Traits& a) { return a.is_definite; }
bool if_no_precond(const Traits& a) { return a.is_unpreconditioned; }
bool if_precond(const Traits& a) { return !a.is_unpreconditioned; }
bool if_direct(const Traits& a) { return a.may_factorise && !a.has_precond_matrix; }
bool if_direct_precond(const Traits& a) { return a.may_factorise && a.has_precond_matrix; }
bool if_open(const Traits& a) { return a.is_open && !a.has_precond_matrix; }

struct Stage {
  std::string_view precond;
  std::string_view method_if_definite;
  std::string_view method;
  /// Null if the structure decides.
  bool (*suits)(const Traits&);
  /// About the iterations that cost as much as the next stage, for a small matrix on a CPU.
  double budget;
  double work;  ///< See Plan. These are rounded means of measured ratios.
  Turn turn;
  double drop_tolerance = 0;
  double restart = 0;
  std::string_view schur_complement = {};
};

constexpr double kNoBudget = 0;

// A block triangular preconditioner magnifies the rounding of its cycles in single precision. Only
// the flexible form of GMRES keeps that out of the iterate.
// clang-format off
constexpr auto kStages = std::to_array<Stage>({
    // precond     if definite otherwise   suits              budget     work turn                   drop   restart
    {"border",     "fgmres",   "fgmres",   nullptr,           300,       6,   Turn::always},
    {"eliminate",  "bicgstab", "bicgstab", nullptr,           300,       6,   Turn::always},
    {"cpr",        "fgmres",   "fgmres",   nullptr,           300,       10,  Turn::always,          0,     20},
    {"fieldsplit", "cg",       "fgmres",   nullptr,           300,       6,   Turn::always},
    {"fieldsplit", "fgmres",   "fgmres",   if_convective,     300,       6,   Turn::always,          0,     100, "lsc"},
    {"ams",        "cg",       "gmres",    nullptr,           150,       10,  Turn::always},
    {"amg",        "cg",       "bicgstab", if_elliptic,       100,       4,   Turn::unless_slow},
    {"jacobi",     "cg",       "bicgstab", if_diagonal,       200,       1,   Turn::unless_slow},
    {"none",       "cg",       "bicgstab", if_no_precond,     kNoBudget, 1,   Turn::always},
    {"jacobi",     "minres",   "minres",   if_definite,       400,       1,   Turn::after_breakdown},
    {"ilut",       "cg",       "gmres",    if_precond,        100,       12,  Turn::always,          1e-4},
    {"none",       "direct",   "direct",   if_direct,         kNoBudget, 1,   Turn::always},
    {"direct",     "gmres",    "gmres",    if_direct_precond, kNoBudget, 1,   Turn::always,          0,     100},
    {"jacobi",     "idr",      "idr",      if_diagonal,       1000,      1,   Turn::without_factors},
    {"ilut",       "gmres",    "gmres",    if_precond,        1000,      12,  Turn::without_factors, 1e-12, 100},
    {"none",       "lsqr",     "lsqr",     if_open,           20000,     1,   Turn::last},
});
// clang-format on

/// Below about this many rows, the set-up of multigrid costs more than it saves.
constexpr Count kFewestRows = 2000;

/// Multigrid is for matrices like those of elliptic equations: definite, or else as upwinding or
/// stabilisation leaves them. It does not pay where dominance lets Jacobi do well.
template <class T>
bool multigrid_pays(Problem<T>& problem) {
  Inspection<T>& inspection = problem.inspection();
  const Count rows = inspection.free_rows();
  if (rows < kFewestRows) return false;
  if (100 * (rows - inspection.dominance().clearly_dominant) < rows) return false;
  return inspection.is_nearly_dominant() || inspection.may_be_definite() ||
         is_transport_like(problem);
}

template <class T>
std::vector<std::string_view> structured_preconds(Problem<T>& problem, const Options& asked) {
  if (asked.get("precond") != "auto") {
    if (!names_node_with(asked, kStructured)) return {};
    return {kind_of(asked).name};
  }
  const Discretisation<T>& given = problem.given;
  const bool is_told = given.fields || given.schur_matrix != nullptr || given.gradient != nullptr;
  if (!is_told && problem.inspection().free_rows() < kFewestRows) return {};
  if (asked.get("preprocess") != "auto" && asked.get("preprocess") != "none") return {};
  std::vector<std::string_view> names = preconds_for_structure(problem);
  // A Schur matrix with no field to stand for is refused there.
  if (given.schur_matrix != nullptr && !problem.structure().schur_field) return {"fieldsplit"};
  const std::string method = asked.get("method");
  if (needs_hermitian(method)) {
    const bool is_indefinite = problem.structure().constraints > 0;
    std::erase_if(names, [&](std::string_view name) {
      return name != "ams" && (name != "fieldsplit" || (is_indefinite && method != "minres"));
    });
  }
  return names;
}

template <class T>
bool is_hermitian(System<T>& system) {
  if (!system.is_matrix_free()) return system.remaining().may_be_definite();
  return acts_hermitian(system.space, system.solved(), system.matrix.first_row());
}

template <class T>
Traits traits_of(System<T>& system, Problem<T>& source, const Options& asked) {
  Inspection<T>& inspection = source.remaining().inspection();
  const std::string method = asked.get("method");
  const bool chooses_precond = asked.get("precond") == "auto";
  Traits traits;
  traits.is_open = method == "auto" && chooses_precond;
  traits.may_factorise = (has_mumps() || !why_no_cudss(source.matrix.runtime)) && traits.is_open &&
                         asked.get("no_direct") == "false";
  traits.has_precond_matrix = &source != &system.problem;
  traits.is_definite = keeps_symmetry(asked) && inspection.may_be_definite();
  traits.is_unpreconditioned = needs_hermitian(method) && !traits.is_definite;
  if (traits.is_definite && traits.has_precond_matrix) traits.is_definite = is_hermitian(system);
  traits.has_diagonal = !chooses_precond || inspection.diagonal.zeros == 0;
  traits.is_elliptic = chooses_precond && traits.has_diagonal &&
                       (source.near_nullspace != nullptr || multigrid_pays(source.remaining()));
  traits.structured = structured_preconds(source.remaining(), asked);
  traits.is_stabilised =
      traits.is_elliptic && !traits.is_definite && !inspection.is_nearly_dominant();
  if (traits.structured.empty()) return traits;
  const LeadingBlock block = source.remaining().structure().leading_block;
  traits.row_length = source.matrix.entries / std::max<Count>(source.matrix.rows.total(), 1);
  traits.has_mass_block = block == LeadingBlock::mass;
  traits.is_convective = block == LeadingBlock::convective && chooses_precond &&
                         asked.get("schur_complement") == "auto" && !needs_hermitian(method);
  return traits;
}

/// Incomplete factors weaken as their matrix grows, and are made on the host. So the larger a
/// matrix and the faster its device, the more iterations they are worth. PlanCosts cuts these
/// budgets where complete factors cost less.
template <class T>
double budget_factor(const DistMatrix<T>& matrix) {
  constexpr double kSmallRows = 5000;  // The size for which the table's budgets hold.
  constexpr double kMostGpuGain = 30;  // About a GPU's bandwidth over that of a rank's cores.
  // A CPU multiplies by about this many entries while a GPU takes its shortest step.
  constexpr double kEntriesPerLaunch = 50'000;
  const double by_size =
      std::sqrt(std::max(static_cast<double>(matrix.rows.total()) / kSmallRows, 1.0));
  if (matrix.runtime.device().backend() == Backend::cpu) return by_size;
  const double entries = static_cast<double>(matrix.entries) / matrix.rows.ranks();
  return by_size * std::clamp(entries / kEntriesPerLaunch, 1.0, kMostGpuGain);
}

Options options_of(const Stage& stage, const Traits& traits, Options options) {
  std::string_view method = traits.is_definite ? stage.method_if_definite : stage.method;
  if (stage.precond == "fieldsplit" && traits.has_mass_block) method = "bicgstab";
  if (stage.precond == "amg" && traits.is_stabilised) method = "gmres";
  if (has_varying_preconditioner(options))
    method = method_named(method).needs == Needs::definite ? "fcg" : "fgmres";
  resolve_auto(options, "method", method);
  resolve_auto(options, "precond", stage.precond);
  if (stage.drop_tolerance > 0 && options.get("precond") == stage.precond)
    resolve_auto(options, "drop_tolerance", stage.drop_tolerance);
  if (stage.restart > 0) resolve_auto(options, "restart", stage.restart);
  // A longer basis keeps the outlying eigenvalues of high contrasts, and long rows pay for it.
  if (stage.precond == "fieldsplit" && method_has(options.get("method"), kRestarted))
    resolve_auto(options, "restart",
                 static_cast<double>(std::clamp<Count>(traits.row_length, 30, 60)));
  if (!stage.schur_complement.empty()) options.set("schur_complement", stage.schur_complement);
  return options;
}

}  // namespace

bool Plan::is_exact() const { return names_node_with(options, kExact); }

template <class T>
std::vector<Plan> plans_for(System<T>& system, Problem<T>& source, const Options& asked) {
  const bool chooses_precond = asked.get("precond") == "auto";
  if (!chooses_precond && asked.get("method") != "auto") return {{asked, {}, Turn::always}};
  // GMRES takes any matrix, and with complete factors its basis stays short.
  if (names_node_with(asked, kExact))
    return {{Options(asked).set("method", "gmres"), {}, Turn::always}};
  const Traits traits = traits_of(system, source, asked);
  const double factor = budget_factor(source.matrix);
  std::vector<Plan> plans;
  for (const Stage& stage : kStages) {
    const bool suits = stage.suits != nullptr
                           ? stage.suits(traits)
                           : std::ranges::count(traits.structured, stage.precond) > 0;
    if (!suits) continue;
    const bool has_hierarchy = stage.precond == "amg" || stage.suits == nullptr;
    Plan plan{options_of(stage, traits, asked), {}, stage.turn, chooses_precond && has_hierarchy};
    // With the same preconditioner, another method seldom repays leaving one that is merely slow.
    if (chooses_precond && stage.budget != kNoBudget)
      plan.budget = static_cast<Count>(factor * stage.budget);
    plan.least_budget = static_cast<Count>(stage.budget);
    plan.work = stage.work;
    const auto repeats = [&](const Plan& earlier) {
      return earlier.turn != Turn::after_breakdown &&
             std::ranges::all_of(
                 std::array{"method", "precond", "drop_tolerance", "schur_complement"},
                 [&](const char* name) {
                   return earlier.options.get(name) == plan.options.get(name);
                 });
    };
    if (std::ranges::none_of(plans, repeats)) plans.push_back(std::move(plan));
  }
  return plans;
}

template <class T>
std::vector<Plan> plans_for_callbacks(System<T>& system, const CallersFunction<T>& preconditioner,
                                      const Options& asked) {
  if (asked.get("method") != "auto") return {{asked, {}, Turn::always}};
  const bool has_preconditioner = static_cast<bool>(preconditioner.apply);
  const Count first_row = system.matrix.first_row();
  const auto is_preconditioner_hermitian = [&] {
    CallersPreconditioner<T> map(system.matrix.runtime, system.space.size(), preconditioner);
    return acts_hermitian(system.space, map, first_row);
  };
  std::vector<Plan> plans;
  const auto add = [&](const char* method, Turn turn) {
    plans.push_back({Options(asked).set("method", method), {}, turn});
  };
  // A caller's preconditioner may vary, so it gets the flexible methods.
  if (acts_hermitian(system.space, system.solved(), first_row) &&
      (!has_preconditioner || is_preconditioner_hermitian())) {
    add(has_preconditioner ? "fcg" : "cg", Turn::always);
    add("minres", Turn::after_breakdown);
  }
  add("bicgstab", Turn::always);
  add(has_preconditioner ? "fgmres" : "gmres", Turn::always);
  resolve_auto(plans.back().options, "restart", 100);
  return plans;
}

#define STRAKE_INSTANTIATE(T)                                                           \
  template std::vector<Plan> plans_for(System<T>&, Problem<T>&, const Options&);        \
  template std::vector<Plan> plans_for_callbacks(System<T>&, const CallersFunction<T>&, \
                                                 const Options&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
