// Incomplete LU and Cholesky by level of fill, on each rank's subdomain: L·U equals A on a pattern
// that is fixed beforehand. kernels/preconditioners/incomplete.hpp has the elimination and its
// source. Cholesky is LU on a Hermitian matrix, with U = D·Lᴴ and pivots that all have one sign.
#include "kernels/preconditioners/incomplete.hpp"

#include "core/preconditioners/fill.hpp"
#include "core/preconditioners/shifting.hpp"
#include "dist/preconditioners/lu_factors.hpp"

namespace strake::detail {
namespace {

/// A multicolour ordering costs iterations: up to twice as many for IC, and several times as many
/// for ILU. In return it spares a GPU its waits, of about a microsecond for each level.
template <class T>
bool colours_pay(const DistMatrix<T>& matrix, bool is_cholesky) {
  Device& device = matrix.runtime.device();
  if (device.backend() == Backend::cpu) return false;
  const CsrView<T> local = matrix.split.local.view();
  Buffer<Index> levels;
  const Count count = find_levels(device, {local.pattern(), false}, levels);
  // Levels this thin mean a band, whose factors in natural order are close to exact.
  constexpr Count kFewestRowsPerLevel = 4;
  // Past these, the waits take about twice as long as the rest of an iteration.
  constexpr Count kFreeLevels = 200;
  constexpr Count kEntriesPerLevel = 50'000;
  return matrix.runtime.comm().any(
      count * kFewestRowsPerLevel <= local.rows &&
      (is_cholesky || count > kFreeLevels + local.entries / kEntriesPerLevel));
}

template <class T, bool IsCholesky>
class Incomplete final : public AdditiveSchwarz<T> {
 public:
  static void resolve(Problem<T>& problem, Options& options, const Requirements& requirements) {
    resolve_overlap(options, IsCholesky || requirements.is_hermitian);
    if (options.get("ordering") != "auto") return;
    options.set("ordering", colours_pay(problem.matrix, IsCholesky) ? "multicolour" : "natural");
  }

  explicit Incomplete(const NodeInput<T>& input)
      : AdditiveSchwarz<T>(input.problem, whole_option(input.options, "overlap"), !IsCholesky),
        ordering_(input.options.get("ordering")),
        fill_level_(whole_option(input.options, "fill_level")),
        order_(elimination_order(this->device(), this->subdomain_.matrix().pattern(),
                                 this->subdomain_.matrix().entries, ordering_)),
        factors_(this->device(), pattern(), order_, number_option(input.options, "sweeps")) {}

  [[nodiscard]] Report::Plan describe() const override {
    std::string details = fmt::format("level {}, {} ordering", fill_level_, ordering_);
    if (this->comm().size() > 1) details += ", " + this->describe_overlap();
    return {"", IsCholesky ? "ic" : "ilu", details, {}};
  }

 private:
  Csr<T> pattern() {
    const CsrView<T> a = this->subdomain_.matrix();
    Csr<Index> found = factor_pattern(this->problem_.space, a.pattern(), a.entries, order_,
                                      IsCholesky, fill_level_);
    Buffer<T> values(this->device(), found.columns.size());
    return {std::move(found.offsets), std::move(found.columns), std::move(values), {}};
  }

  Shifted factorise() {
    Device& device = this->device();
    const CsrView<T> view = factors_.matrix().view();
    T* values = factors_.matrix().values.data();
    Buffer<Index> pivots(device, view.rows);
    const int sign = IsCholesky ? this->problem_.inspection().diagonal.sign : 0;
    return with_a_shift_if_needed(device, [&](double shift, Index* failure) {
      const PivotRule rule{sign, shift};
      for_each_entry(
          device, view.lines(),
          LoadFactors<T>{this->subdomain_.matrix(), order_.data(), rule, view.columns, values});
      pivots.fill_bytes(0xff);
      for_each_warp_in_order(device, factors_.lower().levels(),
                             FactorRows<T>{view.pattern(), factors_.lower().order().data(), rule,
                                           values, pivots.data(), failure});
    });
  }

  SetUpResult update_local() override {
    const Shifted shifted = factorise();
    std::optional<Count> bad_row;
    if (const std::optional<Index> row = shifted.failure) {
      bad_row =
          this->subdomain_.global_row(order_.size() > 0 ? order_.to_host(*row, 1).front() : *row);
    } else {
      factors_.take_values();
    }
    const char* message =
        IsCholesky ? "ic has a pivot in row {} that no shift mends, so the matrix is singular or "
                     "far from definite; try the preconditioner ilu"
                   : "ilu has a pivot in row {} that no shift mends, so that row is empty, or has "
                     "entries on other ranks only; try more overlap, or the preconditioner none";
    HostCommunicator& comm = this->comm();
    if (auto obstacle = first_zero_pivot(comm, bad_row, message)) return {.obstacle = obstacle};
    return {.shift = comm.max(shifted.shift),
            .factor_entries = comm.sum(factors_.matrix().entries())};
  }

  Preconditioner<T>& local() override { return factors_; }

  std::string ordering_;
  int fill_level_;
  Buffer<Index> order_;
  LuFactors<T> factors_;
};

template <class T>
using Ilu = Incomplete<T, false>;
template <class T>
using Ic = Incomplete<T, true>;

}  // namespace

NodeKind ilu_kind() {
  // Restricted Schwarz is not Hermitian, and one rank gets the method that several would.
  return kind_with<Ilu>({.name = "ilu",
                         .traits = kSymbolicPhase,
                         .options = {{.name = "fill_level",
                                      .kind = OptionKind::integer,
                                      .default_value = "0",
                                      .most = 100,
                                      .help = "The level of fill that ilu and ic keep"}},
                         .keeps_symmetry = [](const Options& /*options*/) { return false; }});
}

NodeKind ic_kind() { return kind_with<Ic>({.name = "ic", .traits = kSymbolicPhase}); }

}  // namespace strake::detail
