#include "dist/solve/plan_set_up.hpp"

#include "core/options/table.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "core/text.hpp"
#include "dist/direct/dense_factors.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/preconditioners/additive_schwarz.hpp"
#include "dist/solve/preprocessing.hpp"

namespace strake::detail {
namespace {

template <class T>
double share_of_entries(Count entries, const DistMatrix<T>& matrix) {
  return static_cast<double>(entries) / static_cast<double>(std::max<Count>(matrix.entries, 1));
}

template <class T>
MultigridSettings<T> multigrid_settings(const Options& options) {
  MultigridSettings<T> settings;
  settings.node_size = whole_option(options, "block_size");
  settings.threshold = number_option(options, "amg_threshold").value_or(0);
  if (options.get("amg_precision") == "single") settings.precision = CyclePrecision::single;
  if (options.get("amg_precision") == "double") settings.precision = CyclePrecision::wide;
  return settings;
}

}  // namespace

template <class T>
void PlanSetUp<T>::build() {
  const std::string preprocess = options_.get("preprocess");
  const bool factorises = is_factorisation(method_.name);
  const auto invert = [&](Inspection<T>& inspection) {
    return factorises ? factorise(inspection) : make_preconditioner(inspection);
  };
  evidence = {};
  around_fixed_.reset();
  if (multigrid_ == nullptr || preprocess != "none") {
    multigrid_ = nullptr;
    preconditioner_.reset();
  }
  if (method_.needs == Needs::nothing) {
    least_squares_.reset();
    least_squares_ =
        std::make_unique<LeastSquaresRoom<T>>(system_.matrix, options_.get("precond") == "jacobi");
    return;
  }
  // Whole factors take the matrix as it is given, so that they are exact for a penalty too.
  const bool decouples = system_.fixed() != nullptr && !factorises && !system_.has_callbacks();
  Inspection<T>& inspection = decouples ? system_.remaining() : system_.given();
  if (preprocess == "none") {
    if (auto inverse = invert(inspection)) preconditioner_ = std::move(inverse);
  } else {
    auto outer = std::make_unique<Preprocessed<T>>(
        Preprocessed<T>::prepare(inspection.matrix, preprocess == "match"));
    evidence.unmatched = outer->parts.unmatched;
    Inspection<T> preprocessed(outer->parts.matrix, outer->product);
    outer->wrap(invert(preprocessed));
    preconditioner_ = std::move(outer);
  }
  if (decouples) around_fixed_ = system_.fixed()->around(preconditioner_.get());
}

/// Null for the identity, after a zero pivot, and where the one at hand has been refreshed.
template <class T>
std::unique_ptr<Preconditioner<T>> PlanSetUp<T>::make_preconditioner(Inspection<T>& inspection) {
  const DistMatrix<T>& matrix = inspection.matrix;
  const auto multigrid = [&]() -> std::unique_ptr<Preconditioner<T>> {
    if (multigrid_ != nullptr) {
      multigrid_->update(inspection.may_be_definite());
      return nullptr;
    }
    const DistVectors<T>* modes = system_.near_nullspace ? &*system_.near_nullspace : nullptr;
    FixedRows fixed;
    if (system_.fixed() != nullptr)
      fixed = std::span(system_.fixed()->marks(), matrix.local_rows());
    auto made = make_multigrid(matrix, inspection.may_be_definite(), modes, fixed,
                               multigrid_settings<T>(options_));
    multigrid_ = made.get();
    return made;
  };
  const auto& named = preconditioner_named<T>(options_.get("precond"));
  BuiltPreconditioner<T> built = named.make(
      {system_.space, inspection.product, matrix.split, matrix.first_row(),
       inspection.diagonal.entries, inspection.diagonal.sign, options_,
       matrix.runtime.host().available_bytes(), [&] { return inspection.may_be_definite(); },
       [&](int overlap) { return subdomain_view(matrix, overlap); }, multigrid});
  HostCommunicator& comm = matrix.runtime.comm();
  const Count none = matrix.rows.total();
  if (const Count row = comm.min(built.zero_pivot.value_or(none)); row < none) {
    const Count number = system_.given_row(row) + 1;
    evidence.obstacle = {
        Status::zero_pivot,
        fmt::format("{} {}", named.name, fmt::format(fmt::runtime(named.at_zero_pivot), number))};
    return nullptr;
  }
  facts_.drop_tolerance = comm.max(built.drop_tolerance);
  facts_.shift = comm.max(built.shift);
  facts_.fill = share_of_entries(comm.sum(built.factor_entries), matrix);
  return std::move(built.inverse);
}

template <class T>
std::unique_ptr<Preconditioner<T>> PlanSetUp<T>::factorise(Inspection<T>& inspection) {
  const DistMatrix<T>& matrix = inspection.matrix;
  WholeFactors<T> factors;
  if (method_.name == "dense") {
    factors = factor_densely(matrix, inspection.diagonal.sign > 0 && inspection.may_be_definite());
  } else if constexpr (kMumpsBuilt) {
    factors = factor_sparsely(matrix);
  }
  facts_.factorisation = factors.factorisation;
  facts_.factorised_by = matrix.runtime.comm().broadcast(factors.place);
  facts_.fill = share_of_entries(factors.entries, matrix);
  evidence.nullity = factors.nullity;
  if (factors.zero_pivot) {
    evidence.obstacle = {Status::singular,
                         fmt::format("the matrix is singular: LU has no pivot for column {}",
                                     system_.given_row(*factors.zero_pivot) + 1)};
  }
  return std::move(factors.inverse);
}

template <class T>
Preconditioner<T>* PlanSetUp<T>::inverse() const {
  if (system_.callers_preconditioner) return system_.callers_preconditioner.get();
  if (evidence.obstacle) return nullptr;
  return around_fixed_ ? around_fixed_.get() : preconditioner_.get();
}

template <class T>
void PlanSetUp<T>::describe(Report& report) const {
  report.method = method_.name;
  report.precond = system_.callers_preconditioner ? "callback" : options_.get("precond");
  report.options = options_;
  report.shift = facts_.shift;
  report.fill = facts_.fill;
  report.factorisation = facts_.factorisation;
  report.factorised_by = facts_.factorised_by;
  report.multigrid = multigrid_ != nullptr ? multigrid_->description() : Report::Multigrid();
}

template <class T>
std::string PlanSetUp<T>::details() const {
  std::vector<std::string> parts;
  if (options_.get("preprocess") == "equilibrate") parts.emplace_back("equilibrated");
  if (options_.get("preprocess") == "match") parts.emplace_back("rows matched on one rank");
  if (options_.get("precond") == "ilut")
    parts.push_back(fmt::format("drop tolerance {:.3g}", facts_.drop_tolerance));
  if (facts_.fill > 0) parts.push_back(fmt::format("fill {:.1f}", facts_.fill));
  return join({parts.begin(), parts.end()}, ", ");
}

template <class T>
bool PlanSetUp<T>::can_be_kept() const {
  return !least_squares_ && !evidence.obstacle &&
         !preconditioner_named<T>(options_.get("precond")).has(kMultiplies);
}

#define STRAKE_INSTANTIATE(T) template class PlanSetUp<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
