// Incomplete LU or Cholesky by the size of the entries, on each rank's subdomain.
// core/preconditioners/crout.hpp has the elimination and its source. The pattern of the factors
// depends on the values, so new values keep only the subdomain and the ordering.
#include "core/preconditioners/crout.hpp"
#include "core/preconditioners/fill.hpp"
#include "dist/matrix/host_rows.hpp"
#include "dist/matrix/neighbourhood.hpp"
#include "dist/preconditioners/gathered.hpp"
#include "dist/preconditioners/lu_factors.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The matrix with its rows and columns in that order. The columns of a row no longer ascend.
template <class T>
HostCsr<T> reordered(Device& device, const CsrView<T>& matrix, const Buffer<Index>& order) {
  HostCsr<T> a(device, matrix);
  if (order.size() == 0) return a;
  const std::vector<Index> positions = positions_in(device, order).to_host();
  HostCsr<T> result;
  for (const Index row : order.to_host()) {
    a.each_entry(row, [&](Index column, T value) { result.append(positions[column], value); });
    result.end_row();
  }
  return result;
}

/// Raises the tolerance until the factors keep to their limit.
template <class T>
HostCsr<T> factor_within_limit(const HostCsr<T>& a, DropRule& rule, std::size_t host_bytes) {
  // The host holds the growing rows and columns, the joined factors, and, where it is the device,
  // two more copies of those.
  constexpr std::size_t kCopies = 4;
  const auto capacity = static_cast<Count>(host_bytes / (kCopies * (sizeof(T) + sizeof(Index))));
  const bool is_short_of_memory = capacity < rule.most_entries;
  rule.most_entries =
      std::min({rule.most_entries, capacity, Count{std::numeric_limits<Index>::max() / 2}});
  for (constexpr double kLeastRaised = 1e-6;;
       rule.tolerance = std::max(5 * rule.tolerance, kLeastRaised)) {
    if (auto factors = factor_by_threshold(a, rule)) return std::move(*factors);
    if (is_short_of_memory || rule.most_entries < a.rows())
      fail(ErrorCode::out_of_memory,
           "out of memory: the host has no room for over {} entries of ilut", rule.most_entries);
  }
}

/// Whether one rank factorises the matrix in seconds. Cutting it would then save little. A few
/// ranks would save least, since each overlapping subdomain holds twice its share.
template <class T>
bool is_small(const DistMatrix<T>& matrix) {
  constexpr Count kMostEntries = 1 << 21;
  constexpr Count kManyRanks = 16;
  return matrix.entries <= kMostEntries * std::max<Count>(kManyRanks / matrix.rows.ranks(), 1);
}

/// Whether the inverse may decay so slowly that a narrow overlap would spoil the factors.
template <class T>
bool suffers_from_cuts(Problem<T>& problem) {
  Inspection<T>& inspection = problem.inspection();
  return problem.matrix.rows.ranks() > 1 &&
         inspection.dominance().clearly_dominant < inspection.free_rows();
}

/// Each layer saves iterations, so a rank takes as many as add at most the mean rank's entries.
template <class T>
ChosenOverlap widest_overlap(const DistMatrix<T>& matrix) {
  constexpr int kMostLayers = 100;  // The limit of the option overlap.
  HostCommunicator& comm = matrix.runtime.comm();
  const HostRows<T> rows(matrix);
  Neighbourhood near = widest_neighbourhood(comm, matrix.rows, rows, rows.halo,
                                            matrix.entries / comm.size(), kMostLayers);
  const Count most = comm.max(Count{near.layers});
  const Count fewest = comm.min(near.layers > 0 ? near.layers : most);
  return {std::move(near.ghosts), static_cast<int>(fewest), static_cast<int>(most)};
}

template <class T>
class Ilut final : public AdditiveSchwarz<T> {
 public:
  static void resolve(Problem<T>& problem, Options& options, const Requirements& requirements) {
    const bool is_hermitian = requirements.is_hermitian || (options.get("preprocess") != "match" &&
                                                            problem.inspection().may_be_definite());
    // Otherwise the overlap stays open, for make().
    if (!suffers_from_cuts(problem) || (is_hermitian && !is_small(problem.matrix)))
      resolve_overlap(options, is_hermitian);
    resolve_auto(options, "ordering", "min-degree");
    resolve_auto(options, "drop_tolerance", 1e-4);
    if (!is_hermitian) resolve_auto(options, "preprocess", "match");
  }

  static std::unique_ptr<SolverNode<T>> make(const NodeInput<T>& input) {
    if (input.options.get("overlap") != "auto")
      return std::make_unique<Ilut>(input, whole_option(input.options, "overlap"));
    const DistMatrix<T>& matrix = input.problem.matrix;
    if (!is_small(matrix)) return std::make_unique<Ilut>(input, widest_overlap(matrix));
    return make_gathered<T>(
        {input.problem, Options(input.options).set("overlap", 0), input.requirements});
  }

  /// `overlap` is a number of layers, or a ChosenOverlap.
  template <class Overlap>
  Ilut(const NodeInput<T>& input, const Overlap& overlap)
      : AdditiveSchwarz<T>(input.problem, overlap, true),
        ordering_(input.options.get("ordering")),
        asked_tolerance_(number_option(input.options, "drop_tolerance").value_or(0)),
        fill_limit_(number_option(input.options, "fill_limit").value_or(1)),
        sweeps_(number_option(input.options, "sweeps")),
        order_(elimination_order(this->device(), this->subdomain_.matrix().pattern(),
                                 this->subdomain_.matrix().entries, ordering_)) {}

  [[nodiscard]] Report::Plan describe() const override {
    std::string details = fmt::format("drop tolerance {:.3g}, {} ordering", tolerance_, ordering_);
    if (this->comm().size() > 1) details += ", " + this->describe_overlap();
    return {"", "ilut", details, {}};
  }

 private:
  SetUpResult update_local() override {
    // Factors with this much fill should solve a regular system in far fewer iterations.
    constexpr Count kIterationsIfRegular = 100;
    Device& device = this->device();
    const DistMatrix<T>& matrix = this->problem_.matrix;
    Inspection<T>& inspection = this->problem_.inspection();
    const CsrView<T> a = this->subdomain_.matrix();
    const auto entries = static_cast<double>(std::max<Count>(matrix.split.entries(), a.entries));
    DropRule rule{asked_tolerance_,
                  std::max<Count>(static_cast<Count>(fill_limit_ * entries), a.rows),
                  inspection.may_be_definite() ? inspection.diagonal.sign : 0};
    this->is_restricted_ = rule.sign == 0;

    const bool needs_adjoint = factors_ && factors_->has_adjoint();
    factors_.reset();
    const HostCsr<T> host = factor_within_limit(reordered(device, a, order_), rule,
                                                matrix.runtime.host().available_bytes());
    factors_ = std::make_unique<LuFactors<T>>(device,
                                              Csr<T>{Buffer<Index>::from_host(device, host.offsets),
                                                     Buffer<Index>::from_host(device, host.columns),
                                                     Buffer<T>::from_host(device, host.values),
                                                     {}},
                                              order_, sweeps_);
    factors_->take_values();
    if (needs_adjoint) factors_->prepare_adjoint();
    tolerance_ = this->comm().max(rule.tolerance);
    return {.factor_entries = this->comm().sum(Count{host.entries()}),
            .iterations_if_regular = kIterationsIfRegular,
            .note = fmt::format("drop tolerance {:.3g}", tolerance_)};
  }

  Preconditioner<T>& local() override { return *factors_; }

  std::string ordering_;
  double asked_tolerance_;
  double tolerance_ = 0;  ///< The largest that any rank has had to raise it to.
  double fill_limit_;
  std::optional<int> sweeps_;
  Buffer<Index> order_;
  std::unique_ptr<LuFactors<T>> factors_;
};

}  // namespace

NodeKind ilut_kind() {
  return kind_with<Ilut>(
      {.name = "ilut",
       .traits = kStrong | kSymbolicPhase,
       .options = {{.name = "drop_tolerance",
                    .kind = OptionKind::real,
                    .default_value = "auto",
                    .words = {"auto"},
                    .most = 1,
                    .help = "The relative size below which ilut drops an entry; auto is 1e-4, or "
                            "less in a later plan"},
                   {.name = "fill_limit",
                    .kind = OptionKind::real,
                    .default_value = "10",
                    .least = 1,
                    .most = 10000,
                    .help = "The most entries of ilut, as a multiple of the subdomain's"}}});
}

}  // namespace strake::detail
