// Incomplete LU and Cholesky. The second is the first on a Hermitian matrix, whose U is then D·Lᴴ,
// with pivots that must all have one sign.
#include "kernels/preconditioners/incomplete.hpp"

#include <utility>

#include "core/options/table.hpp"
#include "core/preconditioners/fill.hpp"
#include "core/preconditioners/schwarz.hpp"
#include "core/preconditioners/shifting.hpp"
#include "core/triangular/sparse_triangle.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// outer[inner], where an empty `outer` changes nothing.
Buffer<Index> composed(Device& device, const Buffer<Index>& outer, const Buffer<Index>& inner) {
  if (outer.size() == 0) return Buffer<Index>::copy_of(device, inner.data(), inner.size());
  Buffer<Index> both(device, inner.size());
  for_each(device, both.size(), Gather<Index>{inner.data(), outer.data(), both.data()});
  return both;
}

template <class T>
class IncompleteFactors final : public Preconditioner<T> {
 public:
  /// The half of the set-up that needs the pattern alone. `sign` is that of PivotRule.
  IncompleteFactors(VectorSpace& space, const CsrView<T>& a, int sign, const Options& options)
      : device_(space.device()),
        sign_(sign),
        sweeps_(number_option(options, "sweeps")),
        order_(options.get("ordering") == "multicolour" ? multicolour_order(device_, a.pattern())
                                                        : Buffer<Index>()),
        pattern_(factor_pattern(space, a.pattern(), a.entries, order_, sign != 0,
                                whole_option(options, "fill_level"))),
        lower_(triangle({.is_upper = false, .has_unit_diagonal = true})),
        upper_(triangle({.is_upper = true, .has_unit_diagonal = false})),
        operand_rows_(composed(device_, order_, lower_.order())),
        middle_rows_(composed(device_, positions_in(device_, lower_.order()), upper_.order())),
        result_rows_(composed(device_, order_, upper_.order())),
        middle_(device_, lower_.workspace_size(1)),
        unknowns_(device_, middle_.size()),
        guess_(device_, sweeps_ ? middle_.size() : 0) {}

  Shifted set_values(const CsrView<T>& a) {
    const CsrView<Index> view = pattern_.view();
    Buffer<T> values(device_, view.entries);
    Buffer<Index> pivots(device_, view.rows);
    const Shifted shifted = with_a_shift_if_needed(device_, [&](double shift, Index* failure) {
      const PivotRule rule{sign_, shift};
      for_each_entry(device_, view.lines(),
                     LoadFactors<T>{a, order_.data(), rule, view.columns, values.data()});
      pivots.fill_bytes(0xff);
      for_each_warp_in_order(device_, lower_.levels(),
                             FactorRows<T>{view.pattern(), lower_.order().data(), rule,
                                           values.data(), pivots.data(), failure});
    });
    if (shifted.failure && order_.size() > 0)
      return {0, order_.to_host(*shifted.failure, 1).front()};
    // The factorisation has judged the pivots.
    static_cast<void>(lower_.set_values(values.data()));
    static_cast<void>(upper_.set_values(values.data()));
    return shifted;
  }

  void apply(Block<const T> x, Block<T> y) override {
    for (Count j = 0; j < x.columns; ++j) {
      solve(lower_, {x.column(j), operand_rows_.data()}, {}, middle_.data());
      solve(upper_, {middle_.data(), middle_rows_.data()}, {y.column(j), result_rows_.data()},
            unknowns_.data());
    }
  }

 private:
  [[nodiscard]] SparseTriangle<T> triangle(TriangleKind kind) const {
    return {device_, pattern_.view().pattern(), pattern_.view().entries, {kind}};
  }

  void solve(const SparseTriangle<T>& factor, Panel<const T> b, Panel<T> x, T* unknowns) {
    if (!sweeps_) return factor.solve_by_position(b, x, unknowns);
    const T* guess = nullptr;
    for (int left = *sweeps_; left >= 0; --left) {
      T* next = left % 2 == 0 ? unknowns : guess_.data();
      factor.sweep(b, left == 0 ? x : Panel<T>{}, guess, next);
      guess = next;
    }
  }

  Device& device_;
  int sign_;
  std::optional<int> sweeps_;
  Buffer<Index> order_;  ///< The row of A that each row of the factors stands for; may be empty.
  Csr<Index> pattern_;
  SparseTriangle<T> lower_;
  SparseTriangle<T> upper_;
  // By the positions of L, of U and of U. What lies between the two solves stays in L's order.
  Buffer<Index> operand_rows_;
  Buffer<Index> middle_rows_;
  Buffer<Index> result_rows_;
  Buffer<T> middle_;
  Buffer<T> unknowns_;
  Buffer<T> guess_;
};

template <class T>
BuiltPreconditioner<T> make_incomplete(const PreconditionerInput<T>& input, int sign,
                                       Schwarz kind) {
  Subdomain<T> subdomain = input.subdomain(whole_option(input.options, "overlap"));
  auto factors =
      std::make_unique<IncompleteFactors<T>>(input.space, subdomain.matrix, sign, input.options);
  const Shifted shifted = factors->set_values(subdomain.matrix);
  if (shifted.failure) return {nullptr, subdomain.global_row(*shifted.failure)};
  return {across_ranks<T>(input.space, std::move(subdomain), kind, std::move(factors)),
          {},
          shifted.shift};
}

}  // namespace

template <class T>
BuiltPreconditioner<T> make_ilu(const PreconditionerInput<T>& input) {
  return make_incomplete(input, 0, Schwarz::restricted);
}

template <class T>
BuiltPreconditioner<T> make_ic(const PreconditionerInput<T>& input) {
  return make_incomplete(input, input.sign, Schwarz::symmetric);
}

#define STRAKE_INSTANTIATE(T)                 \
  template MakePreconditioner<T> make_ilu<T>; \
  template MakePreconditioner<T> make_ic<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
